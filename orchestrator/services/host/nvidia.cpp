#include "services/host/nvidia.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/names.hpp"
#include "packages/version.hpp"
#include "services/host/libcuda.hpp"

namespace matrix {
namespace {

/// What nvidia-smi says. It lists hidden GPUs too.
struct SmiAnswer {
  std::vector<Device> devices;
  std::string driver;
  std::string failure;  ///< The first line that a failing nvidia-smi printed.
};

SmiAnswer ask_smi(const Toolbox& tools) {
  SmiAnswer answer;
  const fs::path program = find_program("nvidia-smi", lookup(tools.own, "PATH"));
  if (program.empty()) return answer;
  const auto query = [&](const std::string& fields) {
    const Outcome outcome =
        tools.runner.run({.words = {program, "--query-gpu=" + fields, "--format=csv,noheader"},
                          .env = tools.own,
                          .timeout = 30,
                          .capture = true});
    if (outcome.ok()) return lines(outcome.captured);
    const std::string said = first_line(trim(outcome.captured + '\n' + outcome.tail));
    answer.failure = said.empty() ? outcome.describe() : said;
    return Strings();
  };
  // Before driver 510, nvidia-smi does not know compute_cap.
  for (const char* fields : {"name,driver_version,compute_cap", "name,driver_version"}) {
    for (const std::string& line : query(fields)) {
      const Strings values = split(line, ',');
      if (values.size() < 2 || !Version::parse(trim(values[1]))) continue;
      answer.driver = trim(values[1]);
      const std::optional<Gpu> gpu = find_gpu(values.size() > 2 ? values[2] : values[0]);
      answer.devices.push_back({{trim(values[0]), gpu ? gpu->architecture : ""}});
    }
    if (!answer.devices.empty()) break;
  }
  if (contains(lookup(tools.own, "CUDA_VISIBLE_DEVICES"), "GPU-")) {
    const Strings uuids = query("uuid");
    for (std::size_t i = 0; i < std::min(uuids.size(), answer.devices.size()); ++i)
      answer.devices[i].uuid = trim(uuids[i]);
  }
  if (!answer.devices.empty() || answer.failure == "No devices were found") answer.failure.clear();
  return answer;
}

/// The libcuda that the loader would take.
struct DriverLibrary {
  fs::path path;        ///< Empty if there is none.
  std::string version;  ///< Empty if the file's name does not show it.
};

DriverLibrary find_libcuda(const Toolbox& tools, const Machine& machine) {
  Strings folders = split(lookup(tools.own, "LD_LIBRARY_PATH"), ':');
  append(folders, machine.library_folders);
  constexpr std::string_view stem = "libcuda.so.";
  for (const fs::path folder : folders) {
    std::error_code absent;
    const std::string name = fs::canonical(folder / "libcuda.so.1", absent).filename();
    if (absent) continue;
    const bool has_version =
        matches("libcuda.so.[0-9][0-9][0-9].*", name) && Version::parse(name.substr(stem.size()));
    return {folder / "libcuda.so.1", has_version ? name.substr(stem.size()) : ""};
  }
  return {};
}

/// The error that CUDA must give, going by versions and names. NVIDIA's "Forward Compatibility" allows a
/// library that is newer than the kernel's driver, but on no GeForce or Titan card.
int foreseen_error(const NvidiaSetup& setup, const DriverLibrary& library) {
  if (library.version.empty() || setup.driver.empty()) return cuda_success;
  if (version_less(library.version, setup.driver)) return cuda_driver_mismatch;
  const auto is_consumer_card = [](const Device& device) {
    return contains_any(lower(device.gpu.name), {"geforce", "titan"});
  };
  return version_less(setup.driver, library.version) && std::ranges::any_of(setup.devices, is_consumer_card)
             ? cuda_no_forward_compatibility
             : cuda_success;
}

Cause failure_to_start(int error, const NvidiaSetup& setup, const DriverLibrary& library) {
  Cause cause{.id = CauseId::gpu_driver,
              .evidence = {fmt::format("libcuda is {}{}", library.path.string(),
                                       library.version.empty() ? "" : ", of version " + library.version),
                           "The kernel's driver is " + setup.driver},
              .fix = fmt::format("Take {} off the loader's path, so that the driver's own libcuda is found.",
                                 library.path.parent_path().string())};
  std::string why = "the driver refuses it";
  if (error == cuda_no_forward_compatibility) {
    why = fmt::format("libcuda is newer than driver {}, which only data-center GPUs allow", setup.driver);
  } else if (error == cuda_driver_mismatch) {
    why = "libcuda does not belong to driver " + setup.driver;
  } else if (error == cuda_stub_library) {
    why = "libcuda is the toolkit's stub";
  } else {
    cause.fix = "Restart the machine. If the error stays, `dmesg` shows what the driver complains of.";
  }
  cause.summary = fmt::format("CUDA cannot start (error {}): {}.", error, why);
  return cause;
}

}  // namespace

NvidiaSetup detect_nvidia(const Toolbox& tools, const Machine& machine) {
  if (const auto list = tools.own.find("CUDA_VISIBLE_DEVICES");
      list != tools.own.end() && (list->second.empty() || list->second.starts_with('-')))
    return {};
  const SmiAnswer smi = ask_smi(tools);
  const DriverLibrary library = find_libcuda(tools, machine);
  const std::optional<CudaStart> start = library.path.empty() ? std::nullopt : start_cuda(tools);
  const bool starts = start && start->error == cuda_success;
  NvidiaSetup setup{starts ? start->devices : visible_to_cuda(smi.devices, tools.own), smi.driver};

  if (!starts && !smi.failure.empty()) {
    const Strings said{"nvidia-smi: " + smi.failure};
    if (contains(smi.failure, "version mismatch")) {
      setup.fault = {
          CauseId::gpu_driver, "The driver's libraries do not match the driver that the kernel runs.", said,
          "Restart the machine, as is needed after an update of the driver. In a container, remove the "
          "image's own driver packages."};
    } else {
      setup.doubt = {
          CauseId::gpu_driver, "nvidia-smi fails, so none of NVIDIA's GPUs was judged.", said,
          "Nothing, if this machine has none. Otherwise mend the driver, or name the GPU with --gpu."};
    }
    return setup;
  }
  const int error = start ? start->error : foreseen_error(setup, library);
  if (setup.devices.empty() || error == cuda_no_device) return {};
  if (error != cuda_success) {
    setup.fault = failure_to_start(error, setup, library);
  } else if (!library.version.empty()) {
    setup.driver = library.version;
  }
  return setup;
}

}  // namespace matrix
