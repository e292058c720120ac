#include "model/cause.hpp"

#include <algorithm>
#include <array>

namespace matrix {
namespace {

constexpr auto all_traits = std::to_array<CauseTraits>(
    {{.id = CauseId::torch_version,
      .name = "torch-version",
      .meaning = "Built against another torch: symbols are gone, not there yet, or take other parameters.",
      .default_fix = "Install the torch that the extension was built for, or rebuild it against this one.",
      .cured_by_release = true,
      .cured_by_torch = true,
      .doubtful_as_warning = true},
     {.id = CauseId::torch_layout,
      .name = "torch-layout",
      .meaning =
          "Every symbol resolves, but it has another torch's type layouts or dispatch keys compiled in.",
      .default_fix =
          "Run `matrix doctor` in that environment: it tells which torch each extension was built for.",
      .cured_by_release = true,
      .cured_by_torch = true,
      .doubtful_as_warning = true},
     {.id = CauseId::cxx11_abi,
      .name = "cxx11-abi",
      .meaning = "The extension and torch differ in _GLIBCXX_USE_CXX11_ABI.",
      .default_fix = "Install its release for this torch, or rebuild it with -D_GLIBCXX_USE_CXX11_ABI set to "
                     "torch.compiled_with_cxx11_abi().",
      .cured_by_release = true,
      .cured_by_torch = true},
     {.id = CauseId::cxx_stdlib,
      .name = "cxx-stdlib",
      .meaning = "One side was built with libc++ and the other with libstdc++.",
      .default_fix = "Rebuild it with g++, or with clang++ -stdlib=libstdc++.",
      .cured_by_release = true},
     {.id = CauseId::pybind11_abi,
      .name = "pybind11-abi",
      .meaning = "The pybind11 internals keys differ, so exceptions and types do not cross.",
      .default_fix = "Rebuild it against this very torch build with torch.utils.cpp_extension.",
      .cured_by_release = true},
     {.id = CauseId::borrowed_symbol,
      .name = "borrowed-symbol",
      .meaning = "It needs a C++ runtime symbol that only its build-time torch happened to export.",
      .default_fix = "Rebuild it against this torch, or use the torch build that it was made with.",
      .cured_by_release = true},
     {.id = CauseId::system_runtime,
      .name = "system-runtime",
      .meaning = "The host's glibc or libstdc++ is too old, or refuses an executable stack.",
      .default_fix = "Rebuild it on this host, or use a newer glibc or libstdc++.",
      .cured_by_release = true},
     {.id = CauseId::missing_library,
      .name = "missing-library",
      .meaning = "A library that it needs is not there.",
      .default_fix =
          "Install builds of torch and the extension for the same CUDA, and the libraries they need.",
      .cured_by_release = true},
     {.id = CauseId::import_order,
      .name = "import-order",
      .meaning = "It loads only after torch has been imported.",
      .default_fix = "Import torch before the extension."},
     {.id = CauseId::own_symbol,
      .name = "own-symbol",
      .meaning = "The extension lacks one of its own symbols.",
      .default_fix =
          "Add the source file or library that defines it to the link, and rebuild from a clean tree.",
      .cured_by_release = true},
     {.id = CauseId::python_abi,
      .name = "python-abi",
      .meaning = "Built for another Python.",
      .default_fix = "Install its wheel for this Python, or rebuild it with this Python.",
      .cured_by_release = true},
     {.id = CauseId::numpy_abi,
      .name = "numpy-abi",
      .meaning = "Built for another NumPy.",
      .default_fix = "Install the NumPy that it was built for (often 'numpy<2'), or rebuild it."},
     {.id = CauseId::shadowed_install,
      .name = "shadowed-install",
      .meaning = "Another copy is found first.",
      .default_fix =
          "Remove the copy that you do not mean to use; PYTHONNOUSERSITE=1 turns the user site off."},
     {.id = CauseId::torch_broken,
      .name = "torch-broken",
      .meaning = "Importing torch fails by itself.",
      .default_fix = "Install torch again in a new environment, with nothing on LD_LIBRARY_PATH."},
     {.id = CauseId::version_guard,
      .name = "version-guard",
      .meaning = "The package refuses this torch on purpose.",
      .default_fix = "Install the torch that the message asks for.",
      .cured_by_release = true},
     {.id = CauseId::python_api,
      .name = "python-api",
      .meaning = "It uses a Python module or name that this release of torch, or of another package, lacks.",
      .default_fix =
          "Install a release of the package that is as old, or as new, as the one that lacks the name.",
      .cured_by_release = true},
     {.id = CauseId::duplicate_registration,
      .name = "duplicate-registration",
      .meaning = "An operator or a type is registered twice.",
      .default_fix = "Load only one copy of the library, or use TORCH_LIBRARY_FRAGMENT."},
     {.id = CauseId::gpu_arch,
      .name = "gpu-arch",
      .meaning = "There is no code for this GPU in torch, or in the extension.",
      .default_fix =
          "Install a build that has code for this GPU, or build with TORCH_CUDA_ARCH_LIST set to it.",
      .about_gpu = true,
      .cured_by_release = true,
      .beyond_import = true},
     {.id = CauseId::gpu_driver,
      .name = "gpu-driver",
      .meaning = "The driver is too old for the CUDA runtime, or for the only PTX that would serve.",
      .default_fix = "Update the driver, or install builds for the CUDA version that `nvidia-smi` shows.",
      .about_gpu = true,
      .cured_by_release = true,
      .beyond_import = true},
     {.id = CauseId::cpu_only,
      .name = "cpu-only",
      .meaning = "A GPU is wanted, and it was built without GPU code.",
      .default_fix =
          "Install a GPU build of torch: `uv pip install --reinstall --torch-backend=auto torch`, naming "
          "torchvision and torchaudio too if you have them. On macOS, use the device `mps` or `cpu`.",
      .about_gpu = true,
      .cured_by_release = true,
      .beyond_import = true},
     {.id = CauseId::cuda_libraries,
      .name = "cuda-libraries",
      .meaning = "torch's CUDA libraries are missing, or do not match one another.",
      .default_fix =
          "Take CUDA's folders off LD_LIBRARY_PATH. If that is not enough, install torch again with "
          "--force-reinstall, which brings back the nvidia-* wheels that it pins.",
      .cured_by_release = true,
      .beyond_import = true},
     {.id = CauseId::platform,
      .name = "platform",
      .meaning = "A binary is for another operating system or processor.",
      .default_fix = "Install the build for this operating system and processor, or build it here."},
     {.id = CauseId::static_tls,
      .name = "static-tls",
      .meaning = "A library's initial-exec thread storage does not fit.",
      .default_fix = "Import it before all else, or name it in LD_PRELOAD.",
      .beyond_import = true},
     {.id = CauseId::build_isolation,
      .name = "build-isolation",
      .meaning = "The build could not see torch, or saw another one.",
      .default_fix =
          "Install torch, setuptools and wheel first, then install the package with --no-build-isolation.",
      .beyond_import = true},
     {.id = CauseId::pin_conflict,
      .name = "pin-conflict",
      .meaning = "Declared requirements contradict one another.",
      .default_fix = "Loosen one of the requirements, and install all the packages with one command.",
      .beyond_import = true},
     {.id = CauseId::no_wheel,
      .name = "no-wheel",
      .meaning = "The indexes have no file of it for this Python, platform or variant.",
      .default_fix = "Use a Python, a platform and an index for which that release was built.",
      .beyond_import = true},
     {.id = CauseId::jit_toolchain,
      .name = "jit-toolchain",
      .meaning = "Code that is compiled at run time finds no compiler, or one that does not fit torch.",
      .default_fix =
          "Install a C++ compiler, and a CUDA toolkit of torch's CUDA major, with CUDA_HOME set to it.",
      .beyond_import = true},
     {.id = CauseId::crash,
      .name = "crash",
      .meaning = "The process crashed.",
      .default_fix = "Rebuild the extensions against this torch; if it still crashes, run it under gdb.",
      .ends_probe = true},
     {.id = CauseId::timeout, .name = "timeout", .meaning = "It did not end in time.", .ends_probe = true},
     {.id = CauseId::slowdown,
      .name = "slowdown",
      .meaning = "It is slower than on the baseline.",
      .ends_probe = true},
     {.id = CauseId::missing_module,
      .name = "missing-module",
      .meaning = "It needs a Python package that is not installed."},
     {.id = CauseId::test_failed,
      .name = "test-failed",
      .meaning = "The binaries are sound, and the project's own tests or command failed."},
     {.id = CauseId::build,
      .name = "build",
      .meaning = "The source did not build.",
      .default_fix = "Mend the first error; the rest often follow from it.",
      .beyond_import = true},
     {.id = CauseId::unknown,
      .name = "unknown",
      .meaning = "No rule fits the evidence.",
      .default_fix = "Paste the whole output: the first error is often far above the last."}});

// `traits_of` finds an id's row by its number.
static_assert([] {
  int number = 0;
  return std::ranges::all_of(all_traits,
                             [&](const CauseTraits& row) { return row.id == CauseId{number++}; }) &&
         all_traits.back().id == CauseId::unknown;
}());

}  // namespace

const CauseTraits& traits_of(CauseId id) { return all_traits.at(static_cast<std::size_t>(id)); }

std::string to_string(CauseId id) { return std::string(traits_of(id).name); }

std::string to_string(std::optional<CauseId> id) { return id ? to_string(*id) : std::string(); }

std::optional<CauseId> parse_cause_id(std::string_view name) {
  const auto* found = std::ranges::find(all_traits, name, &CauseTraits::name);
  return found == all_traits.end() ? std::nullopt : std::optional(found->id);
}

std::vector<CauseId> ids_of(const std::vector<Cause>& causes) {
  std::vector<CauseId> ids;
  std::ranges::transform(causes, std::back_inserter(ids), &Cause::id);
  return ids;
}

Strings cause_names() {
  Strings names;
  for (const CauseTraits& traits : all_traits) names.emplace_back(traits.name);
  return names;
}

}  // namespace matrix
