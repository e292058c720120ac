#pragma once

// These functions classify a library by its file name, which is all that is known of a missing file. Each
// function also knows the names that Windows uses, in upper or lower case.

#include <string_view>

namespace matrix {

/// Whether a file name is that of one of torch's own libraries.
bool is_torch_library(std::string_view name);
/// Whether `import torch` by itself loads this file of torch's lib folder. On Windows, torch loads every file
/// there.
bool is_loaded_by_torch(const std::string& path);
/// Whether the library belongs to the CUDA or ROCm toolkit. The libraries of a driver do not.
bool is_gpu_library(std::string_view name);
/// Whether the library comes with a GPU's driver, so that no package can provide it.
bool is_driver_library(std::string_view name);
/// Whether the library should come with torch, its GPU toolkit or Python, so that no host is likely to
/// provide it.
bool is_expected_library(std::string_view name);
/// Whether the name is that of the libpython of a version such as "3.12.1", or of any Python if `version` is
/// empty.
bool is_library_of_python(std::string_view name, std::string_view version);
/// Whether the path has the suffix of a shared library, such as ".so.1", ".dll" or ".dylib".
bool is_library_name(const std::string& path);
/// Whether the library is the C library, the C++ library or a companion such as libm or libgomp.
bool is_system_library(std::string_view name);
/// Whether a wheel may count on the library without shipping it.
bool is_on_every_system(std::string_view name);

}  // namespace matrix
