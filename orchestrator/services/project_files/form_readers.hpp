#pragma once

// The reader of each form. `read_set_form` chooses among them. No file outside this folder includes this one.

#include "services/project_files/set_form.hpp"
#include "services/project_files/toml_file.hpp"
#include "spec/document.hpp"

namespace matrix {

/// `variables` give the logins of the project's indexes.
SetFormPointer read_project(TomlPointer file, const StringMap& variables);
SetFormPointer read_poetry_lock(TomlPointer file, const StringMap& variables);
SetFormPointer read_pdm_lock(TomlPointer file, const StringMap& variables);
SetFormPointer read_pipenv_lock(Node root, const StringMap& variables);
SetFormPointer read_pixi_lock(const Node& root);
SetFormPointer read_conda_lock(const Node& root);
SetFormPointer read_environment_file(const Node& root, const fs::path& file, const StringMap& variables);
SetFormPointer read_explicit_list(const Strings& lines, const fs::path& file);

/// Adds a [tool.poetry] table of dependencies. Of those marked optional, only the `wanted` are added.
void add_poetry_dependencies(const TomlFile& file, TomlView table, const Strings& wanted,
                             const StringMap& variables, RequirementsFile& result);
/// The specifier for one of Poetry's constraints, such as ">=1.2,<2" for "^1.2". Empty if there is none.
std::optional<std::string> specifier_of_poetry(const std::string& constraint);
/// Gives each line the index that a project's [[tool.pdm.source]] tables give its package.
void apply_pdm_sources(const TomlFile& project, const StringMap& variables, RequirementsFile& result);

/// The URL of the index `name`, with the login that the variables PREFIX_NAME_USERNAME and _PASSWORD give.
std::string with_login(const std::string& url, const std::string& prefix, const std::string& name,
                       const StringMap& variables);
/// Replaces each ${NAME} and $NAME of an index's URL by the variable's value. The URL as it was written is
/// kept in `result`, so that the values are masked.
std::string with_variables(const std::string& url, const StringMap& variables, RequirementsFile& result);

}  // namespace matrix
