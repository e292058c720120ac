#include "services/project_files/pinned_indexes.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

namespace matrix {

std::string write_pinning_project(const ScratchFolder& folder,
                                  const std::vector<RequirementsFile::Line>& wanted) {
  toml::array dependencies;
  toml::array indexes;
  toml::table sources;
  Strings urls;
  for (const RequirementsFile::Line& line : wanted) {
    dependencies.push_back(line.requirement.text);
    if (line.index.empty()) continue;
    const bool is_new = !contains(urls, line.index);
    append_once(urls, line.index);
    const std::string name = fmt::format("index-{}", std::ranges::find(urls, line.index) - urls.begin());
    if (is_new) indexes.push_back(toml::table{{"name", name}, {"url", line.index}, {"explicit", true}});
    sources.insert(line.requirement.name, toml::table{{"index", name}});
  }
  std::ostringstream text;
  text << toml::table{
      {"project", toml::table{{"name", pinning_project}, {"version", "0"}, {"dependencies", dependencies}}},
      {"tool", toml::table{{"uv", toml::table{{"index", indexes}, {"sources", sources}}}}}};
  write_file(folder / "project/pyproject.toml", text.str());
  return fmt::format("{} @ {}", pinning_project, Url::of_path((folder / "project").string()).text());
}

std::vector<RequirementsFile::Line> pins_with_indexes(const std::string& pins,
                                                      const std::vector<RequirementsFile::Line>& wanted) {
  std::vector<RequirementsFile::Line> pinned;
  for (const std::string& text : lines(pins)) {
    const std::optional<Requirement> pin = Requirement::parse(text);
    if (!pin) continue;
    RequirementsFile::Line& line = pinned.emplace_back(RequirementsFile::Line{.requirement = *pin});
    for (const RequirementsFile::Line& own : wanted) {
      if (own.requirement.name != pin->name) continue;
      if (!own.index.empty()) line.index = own.index;
      if (!own.requirement.url.empty()) line.requirement = own.requirement;
    }
  }
  return pinned;
}

}  // namespace matrix
