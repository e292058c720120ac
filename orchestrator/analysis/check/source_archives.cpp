#include "analysis/check/source_archives.hpp"

#include <algorithm>

#include "engine/workers.hpp"
#include "system/fetch/ranges.hpp"
#include "system/tar/tar_reader.hpp"

namespace matrix {
namespace {

/// A larger archive is not looked into.
constexpr std::uint64_t largest_archive = 30'000'000;
constexpr std::uint64_t most_unpacked = 500'000'000;

/// Whether any file's name or content has the word.
bool names_torch(TarReader& tar) {
  std::uint64_t unpacked = 0;
  while (const std::optional<TarEntry> entry = tar.next()) {
    if ((unpacked += std::min(entry->size, most_unpacked) + 512) > most_unpacked ||
        contains(entry->path, "torch"))
      return true;
    if (!matches_any({"*.md", "*.rst", "*.html", "*.ipynb"}, entry->path) &&
        contains(tar.text(most_unpacked), "torch"))
      return true;
  }
  return false;
}

bool source_may_use_torch(const CheckServices& services, const UnreadablePackage& package,
                          const SetContents& contents) {
  Url url = package.source;
  if (url.text().empty() && !package.requirement.empty()) {
    const std::optional<Package> source = services.resolver.newest_source(
        package.requirement, contents.indexes, services.pythons.get(contents.python));
    if (source) url = source->url;
  }
  if (!url.file().ends_with(".tar.gz")) return true;
  const Entry scratch = services.tools.cache.scratch();
  const fs::path file = url.is_local() ? fs::path(url.path()) : scratch.path / "source";
  if (!url.is_local()) {
    RemoteFile remote(services.tools.network, services.resolver.authorize(url, contents.indexes).text(),
                      file);
    if (remote.size() > largest_archive) return true;
    remote.spill();
  }
  TarReader tar(file, url.file());
  return names_torch(tar);
}

}  // namespace

void drop_sources_without_torch(const CheckServices& services, SetContents& contents) {
  std::vector<UnreadablePackage>& packages = contents.resolved.unreadable;
  std::vector<char> needs_verdict(packages.size(), 1);
  for_each_index(packages.size(), Capacity().connections, [&](std::size_t i) {
    try {
      needs_verdict[i] =
          contains(packages[i].name, "torch") || source_may_use_torch(services, packages[i], contents) ? 1
                                                                                                       : 0;
    } catch (...) {
      packages[i].reason += "; its source could not be read: " + current_obstacle().reason;
    }
  });
  std::vector<UnreadablePackage> kept;
  for (std::size_t i = 0; i < packages.size(); ++i) {
    if (needs_verdict[i] != 0) {
      kept.push_back(std::move(packages[i]));
    } else {
      contents.resolved.warnings.push_back(packages[i].reason + "; its source never names torch");
      contents.plain_sources.push_back(std::move(packages[i]));
    }
  }
  packages = std::move(kept);
}

}  // namespace matrix
