// What torch.compile, Triton, and packages that compile at import or at first use say of their compilers.

#include "diagnose/messages/messages.hpp"

namespace matrix::messages {
namespace {

constexpr const char* install_toolkit =
    "Install a CUDA toolkit of the major version that torch.version.cuda shows, and set CUDA_HOME to it; in "
    "a container, "
    "start from a `devel` image. Or install the package's prebuilt kernels, if it has any.";

Interpretation toolchain_fault(const PhraseMatch& hit, std::string summary, std::string fix) {
  return Interpretation(hit.line).suggests(CauseId::jit_toolchain, std::move(summary), std::move(fix));
}

Answer read_missing_compiler(const Paste& paste) {
  if (const auto hit = paste.find(
          {"nvcc: not found", "nvcc: No such file", "nvcc: command not found", "Could not find nvcc",
           "No such file or directory: 'nvcc'", "No such file or directory: '/usr/local/cuda/bin/nvcc'",
           "Permission denied: 'nvcc'", "CUDA_HOME does not exist",
           "CUDA_HOME environment variable is not set", "Could not find CUDA installation"}))
    return toolchain_fault(*hit, "It compiles CUDA code at run time, and finds no nvcc.", install_toolkit);
  if (const auto hit = paste.find({"Compiler: cl is not found", "Command '['where', 'cl']'",
                                   "'cl' is not recognized", "Could not find a supported MSVC"}))
    return toolchain_fault(*hit, "It compiles C++ at run time, and finds no cl.exe.",
                           "Install the Visual Studio Build Tools with C++, and start Python from their x64 "
                           "Native Tools prompt.");
  if (const auto hit = paste.find({"Failed to find C compiler", "No working C++ compiler found",
                                   "InvalidCxxCompiler", "Command '['which', 'c++']'", "c++: not found",
                                   "g++: not found", "cannot execute 'cc1plus'"}))
    return toolchain_fault(
        *hit, "It compiles code at run time, and finds no C or C++ compiler.",
        "Install gcc and g++ (on Debian and Ubuntu, build-essential), or name them in CC and CXX.");
  if (const auto hit =
          paste.find({"Ninja is required to load C++ extensions", "No such file or directory: 'ninja'"}))
    return toolchain_fault(
        *hit, "It compiles code at run time, and finds no ninja.",
        "Run `pip install ninja`, and activate the environment, so that its programs are on PATH.");
  const auto hit = paste.find({"Cannot find a working triton installation", "TritonMissing"});
  if (!hit) return std::nullopt;
  return toolchain_fault(
      *hit, "torch.compile needs Triton for a GPU, and finds none that fits this torch.",
      "On Linux, install torch again without --no-deps, which brings the triton that it pins. On Windows, "
      "install "
      "the triton-windows for this torch. Or turn compiling off with TORCH_COMPILE_DISABLE=1.");
}

/// "Installed CUDA version 13.0 does not match the version torch was compiled with 12.8"
Answer read_unfit_toolkit(const Paste& paste) {
  const auto hit = paste.find({"does not match the version torch was compiled with"});
  if (!hit) return std::nullopt;
  const std::string installed = last_word(hit->before, ".");
  const std::string wanted = first_number(hit->after);
  return toolchain_fault(
      *hit,
      fmt::format("It compiles at run time with the nvcc of CUDA {}, and torch is for CUDA {}.", installed,
                  wanted),
      fmt::format("Set CUDA_HOME to a CUDA {} toolkit, or install a torch for CUDA {}.", wanted, installed));
}

/// These errors read the same in any build, so they count only where the text shows one at run time.
Answer read_unfit_compiler(const Paste& paste) {
  if (!paste.has({"Ninja build failed", "Error building extension '", "torch_extensions", "op_builder",
                  "cuda_utils", "CppCompileError", "InductorError", "BackendCompilerFailed", "triton/runtime",
                  "triton/backends", "triton\\runtime", "PTXASError", "Internal Triton PTX", "/jit/"}))
    return std::nullopt;
  if (const auto hit = paste.find(
          {"Python.h: No such file", "include file 'Python.h' not found", "'Python.h' file not found"}))
    return toolchain_fault(*hit, "It compiles a Python module at run time, and Python's headers are missing.",
                           "Install them: on Debian and Ubuntu, python3-dev or the python3.X-dev of this "
                           "Python. An embedded Python on "
                           "Windows needs the `include` and `libs` folders of a full one.");
  if (const auto hit = paste.find({"cannot find -lcuda:", "cannot find -lcuda\n", "libcuda.so cannot found"});
      hit && !contains(hit->line, "-lcudart"))
    return toolchain_fault(*hit, "The linker that is run at run time does not find the driver's libcuda.so.",
                           "Add the toolkit's lib64/stubs folder to LIBRARY_PATH, or set TRITON_LIBCUDA_PATH "
                           "to the folder of libcuda.so.1.");
  if (const auto hit = paste.find(
          {"cannot find -lcu", "cuda_runtime.h: No such file", "cuda_runtime_api.h: No such file",
           "cuda.h: No such file", "cusparse.h: No such file", "curand.h: No such file",
           "curand_kernel.h: No such file", "cublasLt.h: No such file", "nv/target: No such file"}))
    return toolchain_fault(*hit, "The CUDA toolkit that is used at run time lacks headers or libraries.",
                           "Install the whole toolkit and set CUDA_HOME to it. For conda's, add its `lib` "
                           "folder to LIBRARY_PATH too.");
  if (const auto hit = paste.find({"Unsupported gpu architecture", "Unsupported .version"}))
    return toolchain_fault(*hit,
                           "The CUDA compiler that is used at run time does not know this GPU, or this code.",
                           "Set CUDA_HOME to a toolkit that supports the GPU. For Triton, set "
                           "TRITON_PTXAS_PATH to that toolkit's ptxas, "
                           "or install a newer torch.");
  if (const auto hit = paste.find({"unsupported GNU version", "unsupported Microsoft Visual Studio version"}))
    return toolchain_fault(
        *hit, "The host compiler is too new for the nvcc that is used at run time.",
        "Name an older compiler in CC and CXX, or install a newer toolkit of torch's CUDA major.");
  if (const auto hit = paste.find(
          {"unrecognized command line option '-std=c++", "unrecognized command-line option '-std=c++",
           "is not defined for option 'std'", "too old version of GCC", "stdatomic.h: No such file"}))
    return toolchain_fault(*hit, "The compiler that is used at run time is too old for this torch.",
                           "Install a newer gcc and g++, and name them in CC and CXX. If the message is "
                           "nvcc's, set CUDA_HOME to a newer toolkit.");
  for (const PhraseMatch& hit : paste.find_all({"returned non-zero exit status"})) {
    if (contains(hit.lead, "cuda_utils"))
      return toolchain_fault(
          hit, "Triton could not compile its launcher; the compiler's own message is further up.",
          "Most often Python's headers are missing: install python3-dev, or the python3.X-dev of this "
          "Python. Otherwise "
          "the linker does not find libcuda.so.");
  }
  return std::nullopt;
}

}  // namespace

Answer read_run_time_compiler(const Paste& paste) {
  if (shows_failed_install(paste) || paste.has({"setup.py\", line", "running build_ext",
                                                "Error compiling objects for extension", "CMake Error"}))
    return std::nullopt;
  for (const auto read : {read_unfit_toolkit, read_missing_compiler, read_unfit_compiler}) {
    if (Answer answer = read(paste)) return answer;
  }
  return std::nullopt;
}

}  // namespace matrix::messages
