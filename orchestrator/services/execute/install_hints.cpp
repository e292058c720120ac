#include "services/execute/install_hints.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fixes/any_index.hpp"
#include "fixes/torch_needs.hpp"
#include "packages/requirement.hpp"

namespace matrix {
namespace {

/// The first index alone is where the package was taken from.
IndexOptions first_index_of(const Indexes& indexes) {
  return {.index = indexes.urls.empty() ? "" : indexes.urls.front(), .find_links = indexes.find_links};
}

bool is_default_index(const Indexes& indexes) { return indexes.urls.empty() && indexes.find_links.empty(); }

std::string conda_install(const Strings& specs, const Strings& channels) {
  return Installer{Installer::Program::conda}.command({specs, {.channels = channels}});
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
  const Strings& own = column.settings.requirements;
  if (column.kind == ColumnKind::conda || column.kind == ColumnKind::wheel) {
    Strings all{column.source};
    append(all, own);
    info.install = column.kind == ColumnKind::conda
                       ? conda_install(all, column.settings.sources.channels)
                       : Installer().command(also_from(all, indexes.urls, indexes.find_links));
  }
  if (column.kind != ColumnKind::index || column.version.empty()) return;
  Install install{{"torch==" + column.version}, first_index_of(indexes)};
  const Strings needs = needs_of_torch(column.version).to_run;
  for (const std::string& limit : needs) {
    if (!probed && std::ranges::count(own, required_name(limit), required_name) == 0)
      install.requirements.push_back(limit);
  }
  // torch's own index has what torch needs, and may lack the rest. The second step keeps the torch of the
  // first.
  Strings rest{install.requirements.front()};
  for (const std::string& requirement : own) {
    const bool is_need = std::ranges::count(needs, required_name(requirement), required_name) > 0;
    (is_need || indexes.urls.empty() ? install.requirements : rest).push_back(requirement);
  }
  info.install = Installer().command(install);
  if (rest.size() > 1)
    info.install += " && " + Installer().command(also_from(rest, indexes.urls, indexes.find_links));
  info.requirement = is_default_index(indexes) ? install.requirements.front() : "";
}

void describe_install(const Row& row, const Indexes& indexes, RowInfo& info) {
  if (row.kind == RowKind::conda) {
    info.install = conda_install({row.source}, row.settings.sources.channels);
  } else if (const std::optional<Install> install = pip_install_of(row, info.commit, indexes)) {
    info.install = Installer().command(*install);
    const bool is_plain =
        row.kind == RowKind::release && is_default_index(indexes) && local_version(row.ref).empty();
    info.requirement = is_plain ? install->requirements.front() : "";
  }
}

InstalledPackages describe_installed(const Packages& column, const Packages& additions,
                                     const Indexes& indexes) {
  StringMap pins;
  for (const Packages* packages : {&column, &additions}) {
    for (const Package& package : *packages) {
      pins[normal_name(package.name)] = package.direct
                                            ? fmt::format("{} @ {}", package.name, package.url.anonymous())
                                            : fmt::format("{}=={}", package.name, package.version);
    }
  }
  pins.erase("torch");
  InstalledPackages installed{.indexes = indexes.urls, .find_links = indexes.find_links};
  for (const auto& [name, pin] : pins) installed.pins.push_back(pin);
  return installed;
}

}  // namespace matrix
