#include "services/resolve/pyproject.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include "model/state.hpp"

namespace matrix {
namespace {

Strings texts(const toml::array* list) {
  Strings result;
  if (list == nullptr) return result;
  for (const toml::node& item : *list) result.push_back(item.value_or(std::string()));
  return result;
}

}  // namespace

Pyproject read_pyproject(const fs::path& file) {
  if (!fs::exists(file)) return {};
  try {
    const toml::table table = toml::parse(read_file(file));
    return {table["project"]["name"].value_or(std::string()),
            texts(table["build-system"]["requires"].as_array()),
            texts(table["project"]["dependencies"].as_array()),
            table.contains("build-system") || table.contains("project")};
  } catch (const toml::parse_error& fault) {
    throw BadInput(fmt::format("{}:{}: {}", file.string(), fault.source().begin.line, fault.description()));
  }
}

}  // namespace matrix
