#pragma once

// These functions recognize the error messages that `matrix explain` knows, with one file in this folder for
// each program that prints them. A reader returns an interpretation if the text has its message, whatever
// else the text holds, and otherwise nothing. explain.cpp puts the readers in order.

#include "diagnose/explain.hpp"
#include "diagnose/loader_error.hpp"
#include "diagnose/messages/interpretation.hpp"
#include "diagnose/messages/paste.hpp"

namespace matrix::messages {

/// Whose loader printed a message.
enum class System { gnu, macos };

/// Interprets any loader's error about a missing symbol. `in_torch` says that `import torch` itself failed.
Interpretation read_symbol(const LoaderError& error, System system, bool in_torch,
                           const ReleasesWith& releases_with);
/// Interprets any loader's error about a missing library. `in_torch` is as for `read_symbol`.
Interpretation read_library(const std::string& library, bool in_torch);
/// Whether the path is that of one of torch's files, or of a wheel of NVIDIA's.
bool is_part_of_torch(std::string_view path);

/// These four read the errors of the loaders of glibc, musl, macOS and Windows.
Answer read_glibc(std::string_view text, const Paste& paste, const ReleasesWith& releases_with);
Answer read_musl(const Paste& paste, const ReleasesWith& releases_with);
Answer read_dyld(const Paste& paste, const ReleasesWith& releases_with);
Answer read_windows(const Paste& paste);

/// Reads the error of a kernel that could not run on this GPU.
Answer read_missing_kernel(const Paste& paste);
/// Reads torch's warnings about a GPU that torch was not built for.
Answer read_gpu_warning(const Paste& paste);
/// Reads errors about the GPU's driver.
Answer read_driver(const Paste& paste);
/// Reads errors of a build without GPU support that was asked to use a GPU.
Answer read_cpu_only(const Paste& paste);
/// Reads errors of CUDA libraries that are missing or do not match.
Answer read_cuda_libraries(const Paste& paste);
/// Reads errors that say that no GPU was found, and give no reason.
Answer read_absent_gpu(const Paste& paste);

/// Whether the text shows that an installer was building a package, and failed.
bool shows_failed_install(const Paste& paste);
/// Reads errors of the compilers that run at import, at first use or under torch.compile.
Answer read_run_time_compiler(const Paste& paste);
/// Reads an installer's report that no file meets a requirement.
Answer read_missing_release(const Paste& paste);
/// Reads an installer's report that requirements contradict one another.
Answer read_conflict(const Paste& paste);
/// Reads pip's warning that an install has replaced torch, or what torch needs.
Answer read_replaced_torch(const Paste& paste);
/// Reads the same warning about any package.
Answer read_replaced_package(const Paste& paste);
/// Reads errors of a build that pip or uv isolated from the installed torch.
Answer read_build_isolation(const Paste& paste);
/// Reads errors of a build from source.
Answer read_build(const Paste& paste);
/// Reads an installer's refusal of a wheel.
Answer read_refused_wheel(const Paste& paste);

/// Reads errors about types that pybind11 could not share between modules.
Answer read_pybind11(const Paste& paste);
/// Reads Python's and torch's refusals of a module that the loader has accepted.
Answer read_refused_module(const Paste& paste);
/// Reads errors of a module that was built for another NumPy.
Answer read_numpy(const Paste& paste);
/// Reads a package's own complaint that it was built for another torch.
Answer read_guard(const Paste& paste);
/// Reads a package's warning that it goes on without its binaries on this torch.
Answer read_skipped_binaries(const Paste& paste);
/// Reads Python's error for a top-level module that is not installed, where the text is about torch.
Answer read_absent_module(const Paste& paste);
/// Reads a package's complaint that torch, or another package, is too old or too new for it.
Answer read_version_test(const Paste& paste);
/// Reads a failed load beside a package whose version names another torch than the installed one.
Answer read_tagged_build(const Paste& paste);
/// Reads errors that only follow from an earlier load failure which was not shown.
Answer read_secondary_error(const Paste& paste);
/// Reads errors of a program whose binaries are sound. Such errors may still end in an abort or in C++
/// frames.
Answer read_ordinary_error(const Paste& paste);
/// Reads reports of a crash, such as a segmentation fault.
Answer read_crash(const Paste& paste);
/// Reads an error that holds C++ stack frames.
Answer read_cpp_frames(const Paste& paste);

/// A Python module or name that a release of torch, or of another package, lacks.
Answer read_missing_name(std::string_view text, const ReleasesWith& releases_with);

}  // namespace matrix::messages
