#include "services/project_files/set_forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "services/project_files/form_readers.hpp"
#include "services/project_files/listing.hpp"
#include "services/project_files/lock_file.hpp"
#include "services/project_files/pasted_file.hpp"

namespace matrix {
namespace {

/// A lock of many platforms has far more values than a matrix file may.
constexpr std::size_t lock_value_limit = 2'000'000;

using LineTest = std::function<bool(const std::string&)>;

bool has_line(const Strings& lines, const Strings& patterns) {
  return std::ranges::any_of(
      lines, [&](const std::string& line) { return matches_any(patterns, trim(line).substr(0, 200)); });
}

/// The text from the first line that the format may start with. The lines of a title above it are left empty.
std::string from_first(Strings lines, const LineTest& starts) {
  for (auto line = lines.begin(); line != lines.end() && !starts(trim(*line).substr(0, 200)); ++line)
    line->clear();
  return join(lines, "\n") + '\n';
}

SetFormPointer read_toml_form(const Strings& lines, const fs::path& file, const StringMap& variables) {
  const auto starts = [](const std::string& line) {
    const std::string key = trim(line.substr(0, line.find('=')));
    return line.starts_with('[') || (contains(line, "=") && !key.empty() && !contains(key, " "));
  };
  const auto toml = std::make_shared<const TomlFile>(file, from_first(lines, starts));
  const TomlFile& root = *toml;
  if (root["metadata"]["lock_version"]) return read_pdm_lock(toml, variables);
  if (root["metadata"]["content-hash"]) return read_poetry_lock(toml, variables);
  if (root["lock-version"] || (root["version"].is_integer() && root["package"]))
    return std::make_shared<LockFile>(toml);
  if ((root["workspace"] || root["project"]) &&
      (root["workspace"]["channels"] || root["project"]["channels"]))
    throw BadInput(file.string() + " is a manifest of pixi, which chooses the packages; name its pixi.lock");
  if (root["project"] || root["tool"]["poetry"] || root["dependency-groups"])
    return read_project(toml, variables);
  if (root["packages"].is_table()) throw BadInput(file.string() + " is a Pipfile; name its Pipfile.lock");
  throw unknown_form(file, "it is TOML, but neither a project with dependencies nor a lock");
}

/// What `pip list --format json` and `conda list --json` print.
SetFormPointer read_json_listing(const Node& root, const fs::path& file) {
  std::vector<ListedPackage> rows;
  for (const Node* item : root.items()) {
    const std::string build = item->text_of("build_string");
    rows.push_back({item->at("name").text(), item->at("version").text(), build == "pypi_0" ? "" : build,
                    item->text_of("channel"), item->text_of("editable_project_location"), item->where()});
  }
  return form_of(listing_of_rows(std::move(rows), file));
}

SetFormPointer read_yaml_form(const Strings& lines, const fs::path& file, const StringMap& variables) {
  const auto starts = [](const std::string& line) {
    return starts_with_any(
        line, {"name:", "channels:", "dependencies:", "prefix:", "variables:", "platforms:", "category:",
               "version:", "metadata:", "package:", "packages:", "environments:", "{", "["});
  };
  Node root = parse_document(from_first(lines, starts), file, lock_value_limit);
  if (root.is_list()) return read_json_listing(root, file);
  if (root.find("_meta") != nullptr) return read_pipenv_lock(std::move(root), variables);
  if (root.find("environments") != nullptr && root.find("packages") != nullptr) return read_pixi_lock(root);
  if (root.find("package") != nullptr && root.find("metadata") != nullptr) return read_conda_lock(root);
  if (root.find("dependencies") != nullptr && root.at("dependencies").is_list())
    return read_environment_file(root, file, variables);
  throw unknown_form(file, "it is neither an environment of conda nor a lock");
}

bool is_requirement_line(const std::string& line) {
  const std::string text = trim(line.substr(0, std::min(line.find(" #"), line.find(" --"))));
  const std::string word = text.substr(0, text.find_first_of(" ;"));
  return matches_any({"-[a-z]*", "--[a-z]*"}, word) || contains_any(word, {"${", "://"}) ||
         text.ends_with('\\') ||
         matches_any({".", "./*", "../*", ".[[]*", "/*", "*/*.whl*", "*.whl", "*.tar.gz"}, word) ||
         Requirement::parse(text);
}

/// Whether a line above the first requirement is a heading or a sentence, and no requirement with a mistake.
bool is_title(const std::string& line) {
  const std::string text = trim(line);
  if (text.find_first_not_of("=-*_") == std::string::npos) return true;
  // "torchvision 0.21.0" and "numpy scipy" are requirements with a mistake.
  const bool is_sentence = matches("[A-Z]* *", text) && !matches("* [0-9$]*", text);
  return text.find_first_of("=<>~@") == std::string::npos && !text.starts_with('-') &&
         (text.ends_with(':') || matches("*.[tT][xX][tT]", text) ||
          (is_sentence && !is_requirement_line(text)));
}

void read_requirement_lines(Strings lines, const fs::path& file, const StringMap& variables,
                            RequirementsFile& requirements) {
  std::size_t sound = 0;
  std::size_t faulty = 0;
  bool has_title = false;
  for (std::string& line : lines) {
    if (trim(line).empty() || trim(line).starts_with('#')) continue;
    if (sound + faulty == 0 && is_title(line)) {
      has_title = true;
      line.clear();
    } else {
      ++(is_requirement_line(line) ? sound : faulty);
    }
  }
  if (has_title && sound + faulty == 0) throw unknown_form(file, "no line of it is a requirement");
  try {
    requirements.read_text(join(lines, "\n"), file, variables);
  } catch (const BadInput& fault) {
    if (faulty <= sound) throw;
    throw unknown_form(file, fault.what());
  }
}

}  // namespace

SetFormPointer read_set_form(const std::string& text, const fs::path& file, const StringMap& variables,
                             RequirementsFile& requirements) {
  const Strings lines = unwrapped_lines(text);
  const std::string name = lower(file.filename());
  // micromamba prints its explicit list without that mark.
  if (has_line(lines, {"@EXPLICIT"}) || (has_line(lines, {"List of packages in environment*"}) &&
                                         has_line(lines, {"*://*.conda*", "*://*.tar.bz2*"})))
    return read_explicit_list(lines, file);
  if (const std::optional<Listing> listing = read_collect_env(lines, file)) return form_of(*listing);
  if (has_line(lines,
               {"dependencies:*", "environments:", "package:", "*\"_meta\":*", "[[]{\"*", "\"name\": *"}) ||
      matches_any({"*.yml", "*.yaml", "pixi.lock", "pipfile.lock"}, name))
    return read_yaml_form(lines, file, variables);
  if (has_line(lines, {"[[]project]", "[[]project.*]", "[[]tool.*]", "[[][[]*]]", "[[]metadata]",
                       "[[]dependency-groups]", "lock-version*=*"}) ||
      matches_any({"*.toml", "uv.lock", "poetry.lock", "pdm.lock"}, name))
    return read_toml_form(lines, file, variables);
  if (const std::optional<Listing> listing = read_listing(lines, file)) return form_of(*listing);
  read_requirement_lines(lines, file, variables, requirements);
  return nullptr;
}

BadInput unknown_form(const fs::path& file, const std::string& reason) {
  return BadInput(fmt::format(
      "{} has no form that matrix knows ({}). These are read:\n"
      "  files         requirements.txt, pyproject.toml, environment.yml, conda's explicit lists\n"
      "  locks         pylock.toml, uv.lock, poetry.lock, pdm.lock, Pipfile.lock, pixi.lock, conda-lock.yml\n"
      "  listings      the output of pip list, freeze or show, poetry show, conda list or torch's "
      "collect_env\n"
      "  environments  the folder of an environment, an unpacked root, an image from docker save, an OCI "
      "layout",
      file.string(), reason));
}

}  // namespace matrix
