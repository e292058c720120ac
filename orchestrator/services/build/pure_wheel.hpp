#pragma once

// These functions tell whether a build's wheel is the one that any other torch, or Python, would give too.

#include <functional>
#include <string>

#include "system/files/files.hpp"

namespace matrix {

/// Whether the source tree has files for a compiler, apart from its tests and examples.
bool has_compiled_sources(const fs::path& source);

/// Whether a script at the top of the project's folder, such as setup.py, may ask which Python runs it.
bool asks_for_python_version(const fs::path& project);

/// Whether `path` is the bytecode of a module in `source` that may ask which Python runs it. Python looks for
/// that file when it imports the module, and not when a build only copies it.
bool is_import_that_asks_for_python(const fs::path& path, const fs::path& source);

/// Whether a build that uses the file `path` can learn from it which torch is installed in `site_packages`.
bool tells_of_torch(const std::string& path, const std::string& site_packages,
                    const std::string& torch_folder);

/// Whether the wheel has no binaries, and a tag for every Python 3 and every machine.
bool is_pure_wheel(const fs::path& wheel);

}  // namespace matrix
