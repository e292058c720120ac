#include "commands/find/set_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "services/project_files/toml_text.hpp"

namespace matrix {
namespace {

bool is_pylock_name(const fs::path& file) {
  return matches_any({"pylock.toml", "pylock.*.toml"}, lower(file.filename()));
}

std::string file_table(const Package& package) {
  Strings fields{package.url.is_local() ? "path = " + toml_string(package.url.path())
                                        : "url = " + toml_string(package.url.anonymous())};
  if (package.size != 0) fields.push_back(fmt::format("size = {}", package.size));
  fields.push_back(package.sha256.empty()
                       ? "hashes = {}"
                       : fmt::format("hashes = {{ sha256 = {} }}", toml_string(package.sha256)));
  return "{ " + join(fields, ", ") + " }";
}

std::string pylock_text(const Packages& packages, const std::string& python) {
  std::string text =
      fmt::format("lock-version = \"1.0\"\ncreated-by = \"matrix\"\nrequires-python = \"=={}.*\"\n",
                  replace_all(minor_version(python), "t", ""));
  for (const Package& package : packages) {
    if (package.url.text().empty())
      throw BadInput(
          fmt::format("no index has {}, so a lock cannot name its file; write pinned requirements with -o "
                      "requirements.txt",
                      pin_of(package)));
    text += fmt::format("\n[[packages]]\nname = {}\nversion = {}\n", toml_string(package.name),
                        toml_string(package.version));
    const char* entry = package.direct       ? "archive = {}\n"
                        : is_source(package) ? "sdist = {}\n"
                                             : "wheels = [{}]\n";
    text += fmt::format(fmt::runtime(entry), file_table(package));
  }
  return text;
}

std::string requirements_text(const Packages& packages, const Solution& solution, const std::string& python) {
  Strings lines{"# For Python " + python + ", from `matrix find`."};
  const Indexes& indexes = solution.indexes;
  const auto add_option = [&](const char* option, const std::string& place) {
    lines.push_back(option + (place.starts_with('/') ? Url::of_path(place) : Url(place)).anonymous());
  };
  if (indexes.no_index) lines.emplace_back("--no-index");
  if (!indexes.default_url.empty()) add_option("--index-url ", indexes.default_url);
  if (!indexes.urls.empty())
    lines.emplace_back("# uv needs --index-strategy unsafe-best-match to search the indexes as pip does.");
  for (const std::string& url : indexes.urls) add_option("--extra-index-url ", url);
  for (const std::string& url : indexes.find_links) add_option("--find-links ", url);
  for (const std::string& name : solution.no_binary) lines.push_back("--no-binary " + name);
  StringMap special;
  for (const std::string& pin : solution.install) special[required_name(pin)] = mask_urls(pin);
  for (const Package& package : packages)
    lines.push_back(package.direct ? package.name + " @ " + package.url.anonymous()
                                   : lookup(special, package.name, pin_of(package)));
  return join(lines, "\n") + '\n';
}

}  // namespace

void require_own_format(const fs::path& file) {
  if (!is_pylock_name(file) &&
      matches_any({"*.toml", "*.lock", "*.json", "*.yml", "*.yaml"}, lower(file.filename())))
    throw BadInput(fmt::format("-o writes a pylock.toml or pinned requirements, and {} is named like neither",
                               file.string()));
}

Packages whole_set(const Solution& solution, const Packages& old) {
  std::map<std::string, Package> by_name;
  for (const Package& package : old) by_name[package.name] = package;
  for (const PackageChange& change : solution.changes) by_name.erase(change.package);
  for (const Package& package : solution.packages) by_name[package.name] = package;
  Packages packages;
  packages.reserve(by_name.size());
  for (auto& [name, package] : by_name) packages.push_back(std::move(package));
  return packages;
}

std::string set_file_text(const fs::path& file, const Packages& packages, const Solution& solution,
                          const std::string& python) {
  return is_pylock_name(file) ? pylock_text(packages, python) : requirements_text(packages, solution, python);
}

}  // namespace matrix
