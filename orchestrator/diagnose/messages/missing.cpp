// What a missing symbol or library means, whichever loader complains of it.

#include "abi/library_names.hpp"
#include "abi/shims.hpp"
#include "abi/torch_use.hpp"
#include "diagnose/messages/messages.hpp"
#include "mangling/symbol.hpp"

namespace matrix::messages {
namespace {

/// A return type is not in a mangled name; only the function's own name can hint at a string.
bool may_return_text(const std::string& symbol) {
  const SymbolScopes place = scopes_of(symbol);
  if (place.scopes.size() < 2) return false;
  const std::string name = lower(std::string(place.scopes.back().substr(place.scopes.end()[-2].size())));
  return contains_any(name, {"name", "str", "repr", "message", "msg", "what", "dump", "version", "config",
                             "backtrace"}) &&
         !contains(name, "stride") && !contains(name, "stream");
}

/// The binary wants one of the releases that have its symbol, whatever keeps it from the torch at hand.
void suggest_version(Interpretation& reading, const std::string& releases) {
  if (releases.empty()) {
    reading.suggests(CauseId::torch_version, "It may have been built against another version of torch.");
    return;
  }
  reading.suggests(
      CauseId::torch_version,
      fmt::format("It wants one of the releases of torch that have the symbol: {}.", releases),
      fmt::format("Install the one of torch {} that the extension was built for, or the extension's release "
                  "for this torch. `matrix check EXTENSION --torch all` shows which.",
                  releases));
}

void read_torch_symbol(Interpretation& reading, const std::string& symbol, System system,
                       const std::string& releases) {
  if (!releases.empty()) reading.notes("The releases of torch that have the symbol: " + releases);
  const CxxAbi abi = abi_of(symbol);
  if (abi == CxxAbi::new_string) {
    reading.suggests(
        CauseId::cxx11_abi,
        "It was compiled with _GLIBCXX_USE_CXX11_ABI=1, and torch's default wheels through 2.6 with 0.");
  }
  suggest_version(reading, releases);
  if (abi == CxxAbi::old_string) {
    reading.suggests(
        CauseId::cxx11_abi,
        "It was compiled with _GLIBCXX_USE_CXX11_ABI=0; conda's torch, and wheels from 2.7, with 1.");
  } else if (abi == CxxAbi::unknown && system == System::gnu && may_return_text(symbol)) {
    reading.suggests(CauseId::cxx11_abi,
                     "The function may return a string, which its name would show only in the new ABI.");
  }
}

/// The library of NVIDIA's that has the symbol, by its name or its version: "nvjitlink". Empty for others.
std::string cuda_library_of(const LoaderError& error) {
  const std::string version = lower(error.version);
  std::string name = demangle(error.subject);
  name.erase(0, name.find_first_not_of('_'));
  for (const std::string library : {"nvJitLink", "nccl", "cudnn", "cublas", "cusparseLt", "cusparse",
                                    "cusolver", "cufft", "curand", "cupti", "nvrtc", "nvshmem", "cuFile"}) {
    // An extension's own `cublas_gemm` is not cuBLAS's.
    const bool named =
        matches(library + "[A-Z0-9:]*", name) || (library == "nvshmem" && name.starts_with(library));
    if (version.starts_with("lib" + lower(library)) || (named && version.empty())) return lower(library);
  }
  const bool runtime = version.empty() && matches("cuda[A-Z]*", name);
  return runtime || version.starts_with("libcudart") ? "cuda-runtime" : "";
}

void read_cuda_symbol(Interpretation& reading, const LoaderError& error, const std::string& library,
                      bool in_torch) {
  const std::string wheel = fmt::format("nvidia-{}", library);
  std::string wanted = fmt::format("the {} wheel that torch pins", wheel);
  // nvJitLink's functions end in the release that brought them.
  if (const std::size_t at = error.subject.find('_', 2); library == "nvjitlink" && at != std::string::npos)
    wanted = fmt::format("{} {} or later", wheel, replace_all(error.subject.substr(at + 1), "_", "."));
  // Without a version, a binary that never linked the library gets the same message.
  const bool unlinked =
      !in_torch && error.version.empty() && !error.file.empty() && !is_gpu_library(file_name(error.file));
  const bool likely_unlinked = unlinked && library != "nccl" && library != "nvshmem";
  constexpr const char* not_linked = "The binary may not be linked to the library that has the symbol.";
  const std::string link = fmt::format("Add {} to the extension's libraries, and rebuild it.", library);
  if (likely_unlinked) reading.suggests(CauseId::missing_library, not_linked, link);
  reading.suggests(
      CauseId::cuda_libraries,
      fmt::format("The {} library that was loaded is of another version than its user needs.", library),
      fmt::format(
          "Take CUDA's folders off LD_LIBRARY_PATH, since they hide the wheels' libraries. If that is "
          "not enough, install {} again, and none for another CUDA major beside it.",
          wanted));
  if (unlinked && !likely_unlinked) reading.suggests(CauseId::missing_library, not_linked, link);
  if (in_torch) reading.suggests(CauseId::torch_broken, "With that library, torch itself does not load.");
}

/// The functions of Intel's profiler, which conda's torch expects MKL to bring.
bool is_of_mkl(const std::string& symbol) { return symbol.starts_with("iJIT_"); }

void read_torchs_own_need(Interpretation& reading, const LoaderError& error) {
  if (is_of_mkl(error.subject)) {
    reading.suggests(CauseId::torch_broken, "This torch needs a function that MKL no longer has from 2024.1.",
                     "Install 'mkl<2024.1' with conda, or install torch from a wheel.");
  } else if (is_python_symbol(error.subject)) {
    reading
        .suggests(CauseId::torch_broken, "The libtorch_python that was loaded is for another Python.",
                  "Take any other libtorch off LD_LIBRARY_PATH (DYLD_LIBRARY_PATH on macOS); if there is "
                  "none, install torch again with this Python.")
        .suggests(CauseId::python_abi,
                  "This Python may be a pre-release, or not the one that installed torch.");
  } else {
    reading.suggests(CauseId::torch_broken,
                     "The file is torch's own: a library that it depends on is of another version.");
  }
}

void read_foreign_symbol(Interpretation& reading, const LoaderError& error, System system) {
  const std::string& symbol = error.subject;
  if (matches("cu[A-Z]*", symbol) || matches("nvml[A-Z]*", symbol)) {
    reading.suggests(CauseId::gpu_driver,
                     "The function is the driver's, and this driver is too old to have it.");
    if (!is_driver_library(file_name(error.file))) {
      reading.suggests(CauseId::missing_library, "The binary may not be linked to the driver's library.",
                       "Link it with -lcuda.");
    }
  } else if (!error.version.empty() ||
             starts_with_any(symbol, {"cuda", "__cuda", "cublas", "cudnn", "nccl", "__nv", "__kmpc_", "omp_",
                                      "GOMP_", "mkl_"})) {
    reading.suggests(CauseId::missing_library,
                     "The symbol is another library's, which is absent or of another version.");
  } else {
    reading.suggests(CauseId::own_symbol,
                     "The symbol is not in torch's namespaces, so the extension should have brought it.");
    if (may_be_shim(symbol))
      reading.suggests(CauseId::torch_version,
                       "The functions of a newer torch's stable ABI are named like this too.");
    if (system == System::gnu && abi_of(symbol) != CxxAbi::unknown)
      reading.suggests(CauseId::cxx11_abi, "A library that it links may define it for the other string ABI.");
  }
}

/// Whether the symbol shows another C++ library than torch has on that system.
bool of_other_stdlib(const std::string& symbol, System system) {
  const CxxAbi abi = abi_of(symbol);
  return abi != CxxAbi::unknown && (abi == CxxAbi::libcxx) != (system == System::macos);
}

/// Whether the library is one that torch's wheels bring and that extensions seldom link.
bool is_cuda_companion(const std::string& name) {
  return starts_with_any(name, {"libcudnn", "libnccl", "libcusparseLt", "libcupti", "libnvshmem", "libcufile",
                                "libnvJitLink", "libnvrtc-builtins"});
}

}  // namespace

bool is_part_of_torch(std::string_view path) {
  return contains_any(plain_path(path),
                      {"/torch/lib/", "/libtorch/lib/", "/torch/_c.", "-packages/nvidia/", "/../nvidia/"});
}

Interpretation read_symbol(const LoaderError& error, System system, bool in_torch,
                           const ReleasesWith& releases_with) {
  const std::string& symbol = error.subject;
  const std::string file = error.file.empty() ? "a binary" : error.file;
  Interpretation reading(
      fmt::format("{} wants {}, which nothing that was loaded defines", file, readable(symbol)));
  const std::string releases = releases_with && !scopes_of(symbol).standard && error.version.empty()
                                   ? releases_with(symbol)
                                   : std::string();
  const bool of_torch =
      is_torch_symbol(symbol) || (!releases.empty() && (may_be_shim(symbol) || scopes_of(symbol).mangled));
  in_torch = in_torch || is_part_of_torch(file);
  if (const std::string library = cuda_library_of(error); !library.empty()) {
    read_cuda_symbol(reading, error, library, in_torch);
  } else if (in_torch || is_of_mkl(symbol)) {
    read_torchs_own_need(reading, error);
  } else if (is_python_symbol(symbol)) {
    reading.suggests(CauseId::python_abi, "The symbol is Python's: the module was built for another Python.");
  } else if (of_other_stdlib(symbol, system) && system == System::macos) {
    reading.suggests(CauseId::cxx_stdlib,
                     "It was compiled against libstdc++, and torch for macOS against libc++.",
                     "Rebuild it from a clean tree with CC=clang CXX=clang++ and -stdlib=libc++.");
  } else if (of_other_stdlib(symbol, system)) {
    reading.suggests(
        CauseId::cxx_stdlib,
        "It was compiled against libc++ (std::__1), and torch's Linux builds against libstdc++.");
  } else if (starts_with_any(error.version, {"GLIBC", "CXXABI", "GCC_", "GOMP_"})) {
    reading.suggests(CauseId::system_runtime,
                     fmt::format("The library that was loaded is too old for {}.", error.version));
  } else if (scopes_of(symbol).standard) {
    if (system == System::gnu) {
      reading.suggests(CauseId::borrowed_symbol,
                       "The symbol is the C++ runtime's and has no version: the build's torch lent it.");
    }
    reading.suggests(CauseId::system_runtime, "A newer C++ library may have the symbol.");
  } else if (of_torch) {
    read_torch_symbol(reading, symbol, system, releases);
  } else {
    read_foreign_symbol(reading, error, system);
  }
  if (contains(file, "/.local/lib/python")) {
    reading.suggests(CauseId::shadowed_install,
                     "The file is in the user site, which hides an environment's own copy.");
  } else if (of_torch && !of_other_stdlib(symbol, system)) {
    reading.suggests(CauseId::shadowed_install,
                     "Another copy of torch or of the extension may be hiding the right one.");
  }
  return reading;
}

Interpretation read_library(const std::string& library, bool in_torch) {
  const std::string name = file_name(library);
  Interpretation reading(fmt::format("the loader did not find {}", library));
  const bool of_cuda =
      (is_gpu_library(name) && !contains_any(name, {"hip", "libroc"})) || is_cuda_companion(name);
  const bool for_gpu = is_gpu_library(name) || contains(name, "cuda") || contains(name, "hip");
  if (name.starts_with("libtorch_global_deps."))
    return reading.suggests(CauseId::torch_broken, "One of torch's own files is gone.");
  if (name.starts_with("libpython"))
    return reading.suggests(CauseId::python_abi, "It was linked to another Python.");
  if (is_driver_library(name)) {
    return reading
        .suggests(CauseId::gpu_driver, "The library comes with the GPU's driver, and no driver is in reach.",
                  "Run on a machine with the driver; start a container with --gpus all. Without a GPU, "
                  "install a CPU build.")
        .suggests(CauseId::missing_library,
                  "The driver may be there, with its folder not on the search path.",
                  "Run ldconfig, or add the folder to LD_LIBRARY_PATH.");
  }
  if (of_cuda && (in_torch || is_cuda_companion(name))) {
    reading.suggests(CauseId::cuda_libraries,
                     "One of the CUDA libraries that come with torch is not installed.",
                     "Install torch again with --force-reinstall and without --no-deps, which brings back "
                     "its nvidia-* wheels.");
    if (in_torch) return reading.suggests(CauseId::torch_broken, "Without it, torch itself does not load.");
    return reading.suggests(CauseId::missing_library,
                            "An extension may want another major version of it than this torch brings.");
  }
  if (in_torch) {
    return reading.suggests(CauseId::torch_broken, "torch itself does not load without the library.")
        .suggests(CauseId::missing_library, "This build of torch may expect the system to have it.",
                  fmt::format("Install the package that has {}.", name));
  }
  if (is_torch_library(name) && !for_gpu) {
    reading.suggests(CauseId::import_order,
                     "Every torch has this library, and loads it when it is imported.");
    return reading;
  }
  if (!for_gpu) {
    return reading.suggests(
        CauseId::missing_library, "A library that it needs is not installed, or not on the search path.",
        fmt::format("Install the package that has {}, or put its folder on the loader's search path.", name));
  }
  reading
      .suggests(CauseId::missing_library, "It was built for a GPU toolkit that this torch was not built for.")
      .suggests(CauseId::import_order, "If this torch does have the library, it was not imported first.");
  if (of_cuda)
    reading.suggests(CauseId::cuda_libraries, "If this torch is for that CUDA, an nvidia-* wheel is gone.");
  return reading;
}

}  // namespace matrix::messages
