// Poetry's own way of writing dependencies, in [tool.poetry].

#include <fmt/format.h>

#include <algorithm>

#include "services/project_files/form_readers.hpp"

namespace matrix {
namespace {

/// The first version that "^version" or "~version" leaves out.
std::string upper_bound_of(char sign, const std::string& version) {
  Strings parts = split(version.substr(0, version.find_first_not_of("0123456789.")), '.');
  std::erase(parts, "");
  if (parts.empty()) return {};
  std::size_t place = sign == '~' ? std::min<std::size_t>(1, parts.size() - 1) : 0;
  while (sign == '^' && place + 1 < parts.size() && parts[place] == "0") ++place;
  parts.resize(place + 1);
  parts.back() = std::to_string(std::stoll(parts.back().substr(0, 15)) + 1);
  return join(parts, ".");
}

/// The marker that stands for a dependency's `python`, `platform` and `markers`.
std::string marker_of_dependency(TomlView entry) {
  Strings parts;
  Strings alternatives;
  for (const std::string& range : split(replace_all(toml_text(entry["python"]), "||", "|"), '|')) {
    Strings tests;
    for (const std::string& clause : split(specifier_of_poetry(range).value_or(""), ',')) {
      const std::size_t start = std::min(clause.find_first_of("0123456789"), clause.size());
      tests.push_back(fmt::format("python_version {} '{}'", clause.substr(0, start), clause.substr(start)));
    }
    if (!tests.empty()) alternatives.push_back(join(tests, " and "));
  }
  if (!alternatives.empty()) parts.push_back(fmt::format("({})", join(alternatives, " or ")));
  if (entry["platform"]) parts.push_back(fmt::format("sys_platform == '{}'", toml_text(entry["platform"])));
  if (entry["markers"]) parts.push_back(fmt::format("({})", toml_text(entry["markers"])));
  return parts.empty() ? "" : " ; " + join(parts, " and ");
}

std::string index_of_source(const TomlFile& file, TomlView name, const StringMap& variables) {
  for (const TomlView source : toml_items(file["tool"]["poetry"]["source"])) {
    if (lower(toml_text(source["name"])) == lower(toml_text(name)))
      return with_login(toml_text(source["url"]), "POETRY_HTTP_BASIC", toml_text(name), variables);
  }
  if (lower(toml_text(name)) != "pypi")
    file.fail(name, fmt::format("there is no source '{}'", toml_text(name)));
  return {};
}

}  // namespace

std::optional<std::string> specifier_of_poetry(const std::string& constraint) {
  if (contains(constraint, "|")) return std::nullopt;
  Strings clauses;
  std::string relation;
  for (const std::string& word : split(replace_all(constraint, ",", " "), ' ')) {
    const std::size_t start = std::min(word.find_first_not_of("^~<>=!"), word.size());
    relation += word.substr(0, start);
    const std::string version = word.substr(start);
    if (version.empty()) continue;
    if (relation == "^" || relation == "~") {
      clauses.push_back(fmt::format(">={},<{}", version, upper_bound_of(relation[0], version)));
    } else if (version != "*") {
      clauses.push_back((relation.empty() || relation == "=" ? "==" : relation) + version);
    }
    relation.clear();
  }
  std::string text = join(clauses, ",");
  return Specifier::parse(text) ? std::optional(std::move(text)) : std::nullopt;
}

void add_poetry_dependencies(const TomlFile& file, TomlView table, const Strings& wanted,
                             const StringMap& variables, RequirementsFile& result) {
  for (const std::string& name : toml_keys(table)) {
    for (const TomlView entry : name == "python" ? std::vector<TomlView>() : toml_alternatives(table[name])) {
      if (entry["optional"].value_or(false) &&
          std::ranges::count(wanted, normal_name(name), normal_name) == 0)
        continue;
      const std::string constraint = entry.is_string() ? toml_text(entry) : toml_text(entry["version"]);
      const std::optional<std::string> range = specifier_of_poetry(constraint);
      if (!range)
        file.fail(entry,
                  fmt::format("'{}' is no range that an installer takes; name the poetry.lock", constraint));
      const std::string place = entry["git"] ? "git+" + toml_text(entry["git"])
                                             : toml_text(entry["url"]) + toml_text(entry["path"]);
      const Strings extras = toml_texts(entry["extras"]);
      const std::size_t before = result.lines.size();
      result.add(fmt::format("{}{}{}{}", name, extras.empty() ? "" : fmt::format("[{}]", join(extras, ",")),
                             place.empty() ? *range : " @ " + replace_all(place, " ", "%20"),
                             marker_of_dependency(entry)),
                 file.where(entry), file.file.parent_path());
      if (entry["source"] && place.empty() && result.lines.size() > before)
        result.lines.back().index = index_of_source(file, entry["source"], variables);
    }
  }
}

}  // namespace matrix
