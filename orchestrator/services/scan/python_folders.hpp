#pragma once

// These functions give the Python files of packages that lie on this machine. They run nothing.

#include <functional>
#include <optional>

#include "abi/package_facts.hpp"
#include "imports/python_files.hpp"
#include "system/files/files.hpp"

namespace matrix {

/// The files at `paths`, whose texts `read` gives. One for which it gives none counts as one that cannot be
/// parsed.
std::shared_ptr<const imports::PythonFiles> python_files_from(
    Strings paths, std::function<std::optional<std::string>(const std::string& path)> read);
/// The files at `paths`, which are relative to `folder`. A file that cannot be read counts as one that cannot
/// be parsed.
std::shared_ptr<const imports::PythonFiles> python_files_in(const fs::path& folder, Strings paths);
/// The paths of the modules in a package's folder, or of one module, from the folder above it.
Strings module_paths(const fs::path& root);

/// The distributions in the folders of an interpreter's path, in their order, with their Python files.
std::vector<PackageFacts> installed_distributions(const Strings& path);

/// The user's own Python at `path`, a file or a folder, as a package named after the path. Throws BadInput if
/// there is none.
PackageFacts users_code(const std::string& path);

}  // namespace matrix
