#include "commands/export/package_index.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/state.hpp"
#include "packages/metadata.hpp"
#include "packages/version.hpp"
#include "packages/wheel_name.hpp"
#include "system/binary/archive.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

std::string page(const std::string& links) {
  return "<!DOCTYPE html>\n<html><head><meta name=\"pypi:repository-version\" "
         "content=\"1.0\"></head><body>\n" +
         links + "</body></html>\n";
}

std::string metadata_of(const fs::path& wheel) {
  const Archive archive(wheel);
  for (const Archive::Member& member : archive.members()) {
    if (member.name.ends_with(".dist-info/METADATA") && std::ranges::count(member.name, '/') == 1)
      return archive.read(member, member.size);
  }
  throw BadBinary(wheel.filename().string() + " has no METADATA");
}

/// The Pythons that the wheel's tag allows, and on which its row failed beside this torch.
Strings failing_pythons(const Run& run, const ExportedBuild& build, const std::string& torch,
                        const WheelTag& tag) {
  Strings pythons;
  for (const Cell& cell : run.cells) {
    if (cell.extension == build.row && cell.torch == torch && is_failure(cell.state) &&
        tag.fits_python(cell.python))
      append_once(pythons, cell.python);
  }
  return pythons;
}

std::string python_attribute(const std::string& metadata, const Strings& refused) {
  constexpr std::string_view field = "Requires-Python:";
  Strings clauses;
  for (const std::string& line : lines(metadata.substr(0, metadata.find("\n\n")))) {
    const auto range = line.starts_with(field) ? Specifier::parse(line.substr(field.size())) : std::nullopt;
    if (range && !range->text().empty()) clauses.push_back(range->text());
  }
  for (const std::string& python : refused) {
    // No range tells a free-threaded Python from the usual one.
    if (!python.ends_with('t')) clauses.push_back(fmt::format("!={}.*", python));
  }
  if (clauses.empty()) return {};
  return fmt::format(
      " data-requires-python=\"{}\"",
      replace_all(replace_all(replace_all(join(clauses, ","), "\"", ""), "<", "&lt;"), ">", "&gt;"));
}

/// Puts the wheel and its metadata beside their page, and gives the link.
std::string publish(const fs::path& top, const ExportedFile& wheel, const fs::path& folder,
                    const Strings& refused_pythons) {
  const std::string name = file_name(wheel.path);
  const std::string metadata = metadata_of(top / wheel.path);
  write_file(folder / (name + ".metadata"), metadata);
  std::error_code no_links;
  fs::create_hard_link(top / wheel.path, folder / name, no_links);
  if (no_links) fs::copy_file(top / wheel.path, folder / name);
  // Older installers know only the second name of the attribute.
  return fmt::format(
      "<a href=\"{0}#sha256={1}\" data-core-metadata=\"sha256={2}\" "
      "data-dist-info-metadata=\"sha256={2}\"{3}>{4}</a><br>\n",
      percent_encoded(name), wheel.sha256, sha256(metadata), python_attribute(metadata, refused_pythons),
      percent_encoded(name, "._-+!"));
}

void write_pages(const fs::path& folder, const StringMap& links) {
  std::string projects;
  for (const auto& [project, its_links] : links) {
    write_file(folder / project / "index.html", page(its_links));
    projects += fmt::format("<a href=\"{0}/\">{0}</a><br>\n", project);
  }
  write_file(folder / "index.html", page(projects));
}

/// The pin on torch of a stamped wheel, which is one with a local version and such a pin; otherwise empty.
std::optional<Specifier> stamped_pin(const fs::path& wheel) {
  const Metadata metadata = Metadata::parse(metadata_of(wheel));
  for (const Requirement& one : metadata.requirements) {
    if (one.name == "torch" && !one.specifier.pinned().empty() && !contains(one.text, ";") &&
        !local_version(metadata.version).empty())
      return one.specifier;
  }
  return std::nullopt;
}

/// Whether an installer would replace this torch to install the build's wheel, though the wheel passed on it.
bool is_stamped_for_another(const fs::path& wheel, const ExportedBuild& build, const Run& run,
                            const std::string& torch) {
  if (build.origin.built_with.empty() || build.origin.built_with == torch) return false;
  const ColumnInfo& column = *std::ranges::find(run.info.columns, torch, &ColumnInfo::name);
  const std::optional<Specifier> pin = stamped_pin(wheel);
  return pin && !pin->admits(column.variant.empty() ? column.version : column.version + "+" + column.variant);
}

}  // namespace

const ExportedFile* wheel_of(const ExportedBuild& build) {
  return build.files.size() == 1 && WheelName::parse(file_name(build.files.front().path)) ? build.files.data()
                                                                                          : nullptr;
}

Strings write_index(const fs::path& top, const std::vector<ExportedBuild>& builds, const Run& run,
                    ExportedIndex& index) {
  std::map<std::string, const ExportedBuild*> by_file;
  StringMap links;
  Strings warnings;
  for (const ExportedBuild& build : builds) {
    const ExportedFile* wheel = wheel_of(build);
    if (wheel == nullptr || !contains(build.passed, index.torch) ||
        is_stamped_for_another(top / wheel->path, build, run, index.torch))
      continue;
    const std::string file = file_name(wheel->path);
    const auto [first, is_new] = by_file.emplace(file, &build);
    if (first->second->binary != build.binary) {
      throw BadInput(
          fmt::format("{} and {} both passed on {}, and are different files of the name {}. An index can "
                      "hold only one: choose with --only, or give them versions of their own",
                      first->second->row, build.row, index.torch, file));
    }
    if (!is_new) continue;
    const WheelName name = WheelName::parse(file).value_or(WheelName());
    const std::string project = percent_encoded(name.name);
    const Strings failing = failing_pythons(run, build, index.torch, name.tag);
    links[project] += publish(top, *wheel, top / index.folder / project, failing);
    if (!failing.empty()) {
      warnings.push_back(fmt::format("the tag of {} allows Python {}, on which {} failed with torch {}", file,
                                     join(failing, " and "), build.row, index.torch));
    }
    index.wheels.push_back(file);
  }
  if (!links.empty()) write_pages(top / index.folder, links);
  return warnings;
}

Strings write_joint_index(const fs::path& top, const Run& run, ExportManifest& manifest) {
  if (manifest.indexes.empty()) return {};
  const fs::path folder = fs::path(manifest.indexes.front().folder).parent_path();
  std::map<std::string, const ExportedBuild*> by_file;
  StringMap links;
  Strings warnings;
  for (const ExportedBuild& build : manifest.builds) {
    const ExportedFile* wheel = wheel_of(build);
    const std::string& torch = build.origin.built_with;
    if (wheel == nullptr || !contains(build.passed, torch) || !stamped_pin(top / wheel->path)) continue;
    const std::string file = file_name(wheel->path);
    const WheelName name = WheelName::parse(file).value_or(WheelName());
    const std::string project = percent_encoded(name.name);
    const auto [first, is_new] = by_file.emplace(file, &build);
    const bool is_a_torch =
        std::ranges::count(manifest.indexes, (folder / project).string(), &ExportedIndex::folder) > 0;
    if (is_a_torch || first->second->binary != build.binary) {
      warnings.push_back(fmt::format("{} is only in the index of {}, since the name {} is taken in {}/",
                                     build.row, torch, is_a_torch ? project : file, folder.string()));
    } else if (is_new) {
      links[project] +=
          publish(top, *wheel, top / folder / project, failing_pythons(run, build, torch, name.tag));
    }
  }
  if (links.empty()) return warnings;
  write_pages(top / folder, links);
  manifest.index = folder;
  return warnings;
}

}  // namespace matrix
