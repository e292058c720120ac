#include "diagnose/messages/reading.hpp"

#include "diagnose/wording.hpp"

namespace matrix::messages {
namespace {

/// The general advice for a cause that the text alone suggests.
std::string fix_for(std::string_view id) {
  static const std::map<std::string_view, std::string_view> fixes{
      {"torch-version",
       "Install the torch that the extension was built for, or rebuild it against this one."},
      {"torch-layout",
       "Run `matrix doctor` in that environment: it tells which torch each extension was built for."},
      {"cxx11-abi",
       "Install its release for this torch, or rebuild it with -D_GLIBCXX_USE_CXX11_ABI set to "
       "torch.compiled_with_cxx11_abi()."},
      {"cxx-stdlib", "Rebuild it with g++, or with clang++ -stdlib=libstdc++."},
      {"pybind11-abi", "Rebuild it against this very torch build with torch.utils.cpp_extension."},
      {"borrowed-symbol", "Rebuild it against this torch, or use the torch build that it was made with."},
      {"system-runtime", "Rebuild it on this host, or use a newer glibc or libstdc++."},
      {"missing-library",
       "Install builds of torch and the extension for the same CUDA, and the libraries they need."},
      {"import-order", "Import torch before the extension."},
      {"own-symbol",
       "Add the source file or library that defines it to the link, and rebuild from a clean tree."},
      {"python-abi", "Install its wheel for this Python, or rebuild it with this Python."},
      {"numpy-abi", "Install the NumPy that it was built for (often 'numpy<2'), or rebuild it."},
      {"shadowed-install",
       "Remove the copy that you do not mean to use; PYTHONNOUSERSITE=1 turns the user site off."},
      {"torch-broken", "Install torch again in a new environment, with nothing on LD_LIBRARY_PATH."},
      {"version-guard", "Install the torch that the message asks for."},
      {"duplicate-registration", "Load only one copy of the library, or use TORCH_LIBRARY_FRAGMENT."},
      {"crash", "Rebuild the extensions against this torch; if it still crashes, run it under gdb."},
      {"gpu-arch",
       "Install a build that has code for this GPU, or build with TORCH_CUDA_ARCH_LIST set to it."},
      {"gpu-driver", "Update the driver, or install builds for the CUDA version that `nvidia-smi` shows."},
      {"cpu-only",
       "Install a GPU build of torch: `uv pip install --reinstall --torch-backend=auto torch`, naming "
       "torchvision and torchaudio too if you have them. On macOS, use the device `mps` or `cpu`."},
      {"cuda-libraries",
       "Take CUDA's folders off LD_LIBRARY_PATH. If that is not enough, install torch again with "
       "--force-reinstall, which brings back the nvidia-* wheels that it pins."},
      {"platform", "Install the build for this operating system and processor, or build it here."},
      {"static-tls", "Import it before all else, or name it in LD_PRELOAD."},
      {"build-isolation",
       "Install torch, setuptools and wheel first, then install the package with --no-build-isolation."},
      {"build", "Mend the first error; the rest often follow from it."},
      {"unknown", "Paste the whole output: the first error is often far above the last."}};
  return std::string(fixes.at(id));
}

}  // namespace

Reading::Reading(const std::string& fact) { proves(fact); }

Reading& Reading::proves(const std::string& fact) {
  return fact.empty() ? *this : notes(std::string(proven) + fact);
}

Reading& Reading::notes(std::string line) {
  evidence_.push_back(std::move(line));
  return *this;
}

Reading& Reading::suggests(std::string_view id, std::string summary, std::string fix) {
  causes_.push_back({.id = std::string(id),
                     .summary = std::move(summary),
                     .fix = fix.empty() ? fix_for(id) : std::move(fix)});
  return *this;
}

Findings Reading::finish() const {
  Findings answer{.findings = causes_};
  Strings& evidence = answer.findings.front().evidence;
  evidence = evidence_;
  Strings ids;
  for (const Cause& cause : causes_) append_once(ids, cause.id);
  if (ids.size() > 1) evidence.push_back(fmt::format("It leaves open: {}. {}", listed(ids), ask_doctor));
  return answer;
}

}  // namespace matrix::messages
