#include "services/project_files/pyproject.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include "model/state.hpp"
#include "system/files/text_file.hpp"

namespace matrix {
namespace {

/// The texts of a list, a table or a single value.
Strings texts(const toml::node* node) {
  Strings result;
  if (node == nullptr) return result;
  if (node->is_string()) return {node->value_or(std::string())};
  if (const toml::table* table = node->as_table()) {
    for (const auto& [name, value] : *table)
      result.push_back(fmt::format("{}={}", name.str(), value.value_or(std::string())));
  } else if (const toml::array* list = node->as_array()) {
    for (const toml::node& item : *list) {
      if (item.is_string()) result.push_back(item.value_or(std::string()));
    }
  }
  return result;
}

void add_entries(const toml::table* table, std::map<std::string, Strings>& entries) {
  if (table == nullptr) return;
  for (const auto& [name, value] : *table) entries[std::string(name.str())] = texts(&value);
}

}  // namespace

Pyproject read_pyproject(const fs::path& file) {
  if (!fs::exists(file)) return {};
  try {
    const toml::table table = toml::parse(read_text_file(file));
    Pyproject project{table["project"]["name"].value_or(std::string()),
                      texts(table["build-system"]["requires"].node()),
                      texts(table["project"]["dependencies"].node()),
                      table.contains("build-system") || table.contains("project")};
    add_entries(table["dependency-groups"].as_table(), project.extras);
    add_entries(table["project"]["optional-dependencies"].as_table(), project.extras);
    for (const std::string& source : texts(table["tool"]["uv"]["sources"].node()))
      project.unpublished.push_back(source.substr(0, source.find('=')));
    project.test_paths = texts(table["tool"]["pytest"]["ini_options"]["testpaths"].node());
    add_entries(table["tool"]["cibuildwheel"].as_table(), project.cibuildwheel);
    add_entries(table["tool"]["cibuildwheel"]["linux"].as_table(), project.cibuildwheel);
    project.states_requirements =
        table.contains("project") && !contains(texts(table["project"]["dynamic"].node()), "dependencies");
    project.requires_python = table["project"]["requires-python"].value_or(std::string());
    return project;
  } catch (const toml::parse_error& fault) {
    throw BadInput(fmt::format("{}:{}: {}", file.string(), fault.source().begin.line, fault.description()));
  }
}

}  // namespace matrix
