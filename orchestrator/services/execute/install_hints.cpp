#include "services/execute/install_hints.hpp"

#include <fmt/format.h>

#include "fixes/torch_needs.hpp"
#include "packages/requirement.hpp"

namespace matrix {
namespace {

/// The first index alone is where the package was taken from.
IndexOptions first_index_of(const Indexes& indexes) {
  return {.index = indexes.urls.empty() ? "" : indexes.urls.front(), .find_links = indexes.find_links};
}

bool is_default_index(const Indexes& indexes) { return indexes.urls.empty() && indexes.find_links.empty(); }

std::string conda_install(const std::string& spec, const Strings& channels) {
  return Installer{Installer::Program::conda}.command({{spec}, {.channels = channels}});
}

/// The install of a row that pip can make, if there is one.
std::optional<Install> pip_install_of(const Row& row, const std::string& commit, const Indexes& indexes) {
  // Without --no-deps, pip would swap the user's torch for the one that the row declares.
  Install install{.requirements = {row.source}, .no_deps = true};
  if (row.kind == RowKind::wheel) return install;
  const Build& build = row.recipe->build;
  install.builds_in_place = row.kind != RowKind::release;
  if (row.kind == RowKind::release) {
    install.requirements = {row.recipe->package + "==" + row.ref};
    install.from = first_index_of(indexes);
  } else if (build.kind != BuildKind::wheel ||
             (row.kind == RowKind::bundled && !row.source.starts_with('/'))) {
    return std::nullopt;
  } else if (row.kind == RowKind::sdist && !row.source.starts_with('/')) {
    install.requirements = {row.source + "==" + row.ref};
    install.from = first_index_of(indexes);
    install.no_binary = row.source;
  } else if (row.kind == RowKind::commit) {
    install.requirements = {fmt::format("git+{}{}@{}{}{}", row.source.starts_with('/') ? "file://" : "",
                                        Url(row.source).anonymous(), commit.empty() ? row.ref : commit,
                                        build.folder.empty() ? "" : "#subdirectory=", build.folder)};
  } else if (!build.folder.empty()) {
    install.requirements = {row.source + "/" + build.folder};
  }
  return install;
}

}  // namespace

void describe_install(const Column& column, const Indexes& indexes, bool probed, ColumnInfo& info) {
  if (column.kind == ColumnKind::conda)
    info.install = conda_install(column.source, column.settings.sources.channels);
  if (column.kind == ColumnKind::wheel) info.install = Installer().command({{column.source}});
  if (column.kind != ColumnKind::index || column.version.empty()) return;
  Install install{{"torch==" + column.version}, first_index_of(indexes)};
  const Strings& own = column.settings.requirements;
  for (const std::string& limit : needs_of_torch(column.version).to_run) {
    const auto stated = std::ranges::find(own, required_name(limit), required_name);
    if (stated != own.end() || !probed) install.requirements.push_back(stated == own.end() ? limit : *stated);
  }
  info.install = Installer().command(install);
  info.requirement = is_default_index(indexes) ? install.requirements.front() : "";
}

void describe_install(const Row& row, const Indexes& indexes, RowInfo& info) {
  if (row.kind == RowKind::conda) {
    info.install = conda_install(row.source, row.settings.sources.channels);
  } else if (const std::optional<Install> install = pip_install_of(row, info.commit, indexes)) {
    info.install = Installer().command(*install);
    const bool is_plain =
        row.kind == RowKind::release && is_default_index(indexes) && local_version(row.ref).empty();
    info.requirement = is_plain ? install->requirements.front() : "";
  }
}

}  // namespace matrix
