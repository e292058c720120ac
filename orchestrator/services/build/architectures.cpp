#include "services/build/architectures.hpp"

#include <algorithm>
#include <array>

#include "packages/version.hpp"

namespace matrix {
namespace {

struct Architecture {
  std::string_view name;
  std::string_view cuda;  ///< The first version that compiles for it.
};

constexpr auto known = std::to_array<Architecture>({{"6.0", "8.0"},
                                                    {"6.1", "8.0"},
                                                    {"7.0", "9.0"},
                                                    {"7.5", "10.0"},
                                                    {"8.0", "11.0"},
                                                    {"8.6", "11.1"},
                                                    {"8.9", "11.8"},
                                                    {"9.0", "11.8"},
                                                    {"10.0", "12.8"},
                                                    {"10.3", "12.9"},
                                                    {"11.0", "13.0"},
                                                    {"12.0", "12.8"},
                                                    {"12.1", "12.9"}});

/// Code runs on the later GPUs of its own major version.
bool runs_on(std::string_view code, std::string_view gpu) {
  return gpu.starts_with(code.substr(0, code.find('.') + 1)) && !version_less(gpu, code);
}

}  // namespace

Strings present_architectures(const Toolbox& tools) {
  const fs::path program = find_program("nvidia-smi", tools.scrubbed.at("PATH"));
  if (program.empty()) return {};
  const Outcome outcome =
      tools.runner.run({.words = {program, "--query-gpu=compute_cap", "--format=csv,noheader"},
                        // nvidia-smi may find its own library only through LD_LIBRARY_PATH.
                        .env = tools.own,
                        .timeout = 60,
                        .capture = true});
  Strings found;
  for (const std::string& line : lines(outcome.ok() ? outcome.captured : "")) {
    if (Version::parse(trim(line)) && !contains(found, trim(line))) found.push_back(trim(line));
  }
  std::ranges::sort(found, version_less);
  return found;
}

std::string default_architectures(const Build& build, const Strings& gpus, const std::string& nvcc,
                                  const std::string& cuda) {
  const std::string& floor = build.min_gpu_arch;
  std::string oldest = version_less(nvcc, "13") ? "6.0" : "7.5";
  if (!floor.empty() && version_less(oldest, floor)) oldest = floor;
  Strings list;
  if (gpus.empty() || !build.device_code.empty() || !floor.empty()) list.push_back(oldest);
  for (const std::string& gpu : gpus) {
    std::string_view best = oldest;
    for (const Architecture& one : known) {
      const bool compiles = !version_less(nvcc, one.cuda) && !version_less(cuda, one.cuda);
      if (compiles && runs_on(one.name, gpu) && version_less(best, one.name)) best = one.name;
    }
    if (!contains(list, best)) list.emplace_back(best);
  }
  list.front() += "+PTX";
  return join(list, ";");
}

}  // namespace matrix
