#pragma once

#include "imports/python_files.hpp"
#include "services/tools/toolbox.hpp"

namespace matrix {

/// Imports torch with an interpreter that has it, and returns a line "MODULE ENTRY" for each name of each
/// module that this loads. `site` is put on the interpreter's path, unless it is empty. Throws
/// std::invalid_argument with Python's error if torch does not import.
std::string import_torch_names(const Toolbox& tools, const fs::path& python, const std::string& site);

/// The names of all of torch's modules: those that their files bind, and those that `import_torch_names`
/// saw. `imported` may be empty, which leaves open each module that takes names from a binary.
imports::NamesByModule torch_names(const imports::PythonFiles& files, std::string_view imported);

}  // namespace matrix
