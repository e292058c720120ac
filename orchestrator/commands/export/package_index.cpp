#include "commands/export/package_index.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fixes/install.hpp"
#include "model/state.hpp"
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

std::string python_attribute(const std::string& metadata) {
  constexpr std::string_view field = "Requires-Python:";
  for (const std::string& line : lines(metadata.substr(0, metadata.find("\n\n")))) {
    const auto range = line.starts_with(field) ? Specifier::parse(line.substr(field.size())) : std::nullopt;
    if (range)
      return fmt::format(
          " data-requires-python=\"{}\"",
          replace_all(replace_all(replace_all(range->text(), "\"", ""), "<", "&lt;"), ">", "&gt;"));
  }
  return {};
}

/// Puts the wheel and its metadata beside their page, and gives the link.
std::string publish(const fs::path& top, const ExportedFile& wheel, const fs::path& folder) {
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
      percent_encoded(name), wheel.sha256, sha256(metadata), python_attribute(metadata),
      percent_encoded(name, "._-+!"));
}

}  // namespace

const ExportedFile* wheel_of(const ExportedBuild& build) {
  return build.files.size() == 1 && WheelName::parse(file_name(build.files.front().path)) ? build.files.data()
                                                                                          : nullptr;
}

void write_index(const fs::path& top, const std::vector<ExportedBuild>& builds, const RunInfo& run,
                 const std::string& url, ExportedIndex& index) {
  std::map<std::string, const ExportedBuild*> by_file;
  StringMap links;
  StringMap newest;
  for (const ExportedBuild& build : builds) {
    const ExportedFile* wheel = wheel_of(build);
    if (wheel == nullptr || !contains(build.passed, index.torch)) continue;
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
    links[project] += publish(top, *wheel, top / index.folder / project);
    if (std::string& version = newest[project]; version.empty() || version_less(version, name.version))
      version = name.version;
    index.wheels.push_back(file);
  }
  if (links.empty()) return;
  std::string projects;
  Strings pins;
  for (const auto& [project, its_links] : links) {
    write_file(top / index.folder / project / "index.html", page(its_links));
    projects += fmt::format("<a href=\"{0}/\">{0}</a><br>\n", project);
    pins.push_back(project + "==" + newest[project]);
  }
  write_file(top / index.folder / "index.html", page(projects));

  // Another index may have the same versions, so these come from here alone, and only what they need from
  // there.
  // The wheel for another torch may be installed, under the same version.
  // uv puts UV_DEFAULT_INDEX before --index-url, but not before an extra index.
  const std::string torch = std::ranges::find(run.columns, index.torch, &ColumnInfo::name)->install;
  const std::string address =
      fmt::format("{}{}{}/", url, url.ends_with('/') ? "" : "/", percent_encoded(index.folder, "._-/"));
  const Install own{.requirements = pins,
                    .from = {.index = address, .extra_indexes = {address}},
                    .reinstall = true,
                    .no_deps = true};
  index.install = fmt::format("{}{}{} && {}", torch, torch.empty() ? "" : " && ", Installer().command(own),
                              Installer().command({pins}));
}

}  // namespace matrix
