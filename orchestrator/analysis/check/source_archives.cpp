#include "analysis/check/source_archives.hpp"

#include <utility>

#include "engine/workers.hpp"
#include "services/scan/source_python.hpp"

namespace matrix {
namespace {

std::optional<Package> archive_of(const CheckServices& services, const UnreadablePackage& package,
                                  const SetContents& contents) {
  std::optional<Package> source = Package{.name = package.name, .url = package.source};
  if (package.source.text().empty() && !package.requirement.empty())
    source = services.resolver.newest_source(package.requirement, contents.indexes,
                                             services.pythons.get(contents.python));
  if (!source || !is_source_archive(source->url.file()) || package.name == "torch") return std::nullopt;
  services.resolver.stamp(*source, contents.indexes);
  source->url = services.resolver.authorize(source->url, contents.indexes);
  const Metadata metadata = services.analyzer.wheels().python_outline(*source).metadata;
  source->name = normal_name(metadata.name);
  source->version = metadata.version;
  return source;
}

}  // namespace

void add_source_archives(const CheckServices& services, SetContents& contents) {
  std::vector<UnreadablePackage> packages = std::exchange(contents.resolved.unreadable, {});
  std::vector<std::optional<Package>> archives(packages.size());
  for_each_index(packages.size(), Capacity().connections, [&](std::size_t i) {
    try {
      archives[i] = archive_of(services, packages[i], contents);
    } catch (...) {
      packages[i].reason += "; its source could not be read: " + current_obstacle().reason;
    }
  });
  for (std::size_t i = 0; i < packages.size(); ++i) {
    if (const std::optional<Package>& archive = archives[i]) {
      contents.resolved.wheels.push_back(*archive);
    } else {
      contents.resolved.unreadable.push_back(std::move(packages[i]));
    }
  }
}

}  // namespace matrix
