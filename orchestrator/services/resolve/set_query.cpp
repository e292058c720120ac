#include "services/resolve/set_query.hpp"

#include <fmt/format.h>

#include "services/project_files/toml_text.hpp"
#include "services/project_files/uv_settings.hpp"
#include "services/resolve/constraints.hpp"
#include "services/tools/no_builds.hpp"

namespace matrix {
namespace {

std::string metadata_tables(const std::vector<Metadata>& releases) {
  std::string text;
  for (const Metadata& release : releases) {
    Strings requirements;
    for (const Requirement& one : release.requirements) requirements.push_back(toml_string(one.text));
    text += fmt::format("\n[[dependency-metadata]]\nname = {}\nversion = {}\nrequires-dist = [{}]\n",
                        toml_string(release.name), toml_string(release.version), join(requirements, ", "));
  }
  return text;
}

/// uv merges a project's settings with the user's. Where a variable names the one file to read, or forbids
/// all, the tables go into a file that takes its place.
void add_settings(const std::string& tables, Command& compile, const ScratchFolder& folder) {
  const std::string named = lookup(compile.env, "UV_CONFIG_FILE");
  if (named.empty() && !means_true(lookup(compile.env, "UV_NO_CONFIG"))) {
    write_file(folder / "uv.toml", tables);
    return append(compile.words, {"--project", folder.path()});
  }
  write_file(folder / "uv.toml", (fs::is_regular_file(named) ? read_file(named) : "") + tables);
  compile.env.erase("UV_NO_CONFIG");
  compile.env["UV_CONFIG_FILE"] = folder / "uv.toml";
}

/// uv keeps the versions that it finds in its output file.
void add_preferences(const StringMap& versions, Command& compile, const ScratchFolder& folder) {
  Strings pins;
  for (const auto& [name, version] : versions) pins.push_back(fmt::format("{}=={}", name, version));
  append(compile.words, {"--output-file", write_requirements(folder, "out.txt", pins)});
}

}  // namespace

void SetQuery::add_to(Command& compile, const ScratchFolder& folder) const {
  stop_builds(compile);
  if (!constraints.empty()) append(compile.words, constraint_options(folder, constraints));
  if (!left_out.empty())
    append(compile.words, {"--excludes", write_requirements(folder, "excludes.txt", left_out)});
  if (!overrides.empty())
    append(compile.words, {"--overrides", write_requirements(folder, "overrides.txt", overrides)});
  if (!declared.empty()) add_settings(metadata_tables(declared), compile, folder);
  if (!preferred.empty()) add_preferences(preferred, compile, folder);
  if (installed_torch.empty()) return;
  write_file(folder / "torch/pyproject.toml",
             fmt::format("[project]\nname = 'torch'\nversion = {}\ndependencies = []\n",
                         toml_string(installed_torch)));
  const std::string project = "torch @ " + Url::of_path((folder / "torch").string()).text();
  append(compile.words, {"--no-emit-package=torch", write_requirements(folder, "torch.txt", {project})});
}

std::string SetQuery::identity() const {
  std::string text =
      fmt::format("within {} less {} beside {} with {}{}", join(constraints, " "), join(left_out, " "),
                  installed_torch, join(options, " "), metadata_tables(declared));
  for (const std::string& one : overrides) text += " overriding " + one;
  for (const auto& [name, version] : preferred) text += fmt::format(" {}=={}", name, version);
  return text;
}

}  // namespace matrix
