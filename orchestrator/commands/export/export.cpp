#include "commands/export/export.hpp"

#include <algorithm>

#include "commands/export/install_line.hpp"
#include "commands/export/package_index.hpp"
#include "commands/export/promises.hpp"
#include "services/install/export.hpp"
#include "services/install/wheels.hpp"
#include "services/tools/toolbox.hpp"
#include "session/services.hpp"
#include "session/stored.hpp"
#include "system/signals/signals.hpp"

namespace matrix {

namespace {

/// Downloads the published wheels that the run tested and that the cache lacks, as it does after `merge`.
/// Where that fails, `write_export` reports the wheel as missing.
void fetch_published(const ExportOptions& options, const Lock& lock, const ExportManifest& manifest) {
  MatrixOptions settings;
  settings.cache = options.cache;
  Services services(settings, {}, [](const Event&) {}, lock);
  Wheels wheels(services.tools, services.lookups().resolver);
  for (const ExportedBuild& build : manifest.builds) {
    if (!artifact_path(services.tools.cache, build.row, build.binary).empty()) continue;
    for (const auto& [question, pin] : lock.pins) {
      for (const Package& package : pin.packages) {
        if (lookup(lock.hashes, package.url.text(), package.sha256) != build.binary || package.url.is_local())
          continue;
        try {
          record_artifact_path(services.tools.cache, build.row,
                               {.path = wheels.fetch(package, {}).path, .sha256 = build.binary});
        } catch (const InfrastructureError&) {
          continue;
        }
      }
    }
  }
}

}  // namespace

ExportManifest export_run(const ExportOptions& options) {
  if (options.output.empty()) throw BadInput("-o needs the name of a folder");
  if (!options.url.empty() && (!options.rule.index || !contains(options.url, "://")))
    throw BadInput("--url is the URL at which the folder of --index will be served");
  const Store store(options.state, Store::Open::existing);
  const Run run = load_for_report(store, store.find_run(options.run));
  ExportManifest manifest = select_exports(run, options.rule);
  catch_interrupts();
  if (manifest.builds.empty()) return manifest;
  const Toolbox tools(options.cache);
  const auto is_missing = [&](const ExportedBuild& build) {
    return build.origin.built_with.empty() && artifact_path(tools.cache, build.row, build.binary).empty();
  };
  if (std::ranges::any_of(manifest.builds, is_missing))
    fetch_published(options, store.lock(run.info.id), manifest);
  write_export(tools.cache, manifest, options.output, [&](const fs::path& top) {
    if (!options.rule.index) return;
    const std::string url = options.url.empty() ? Url::of_path(fs::canonical(options.output).string()).text()
                                                : Url(options.url).anonymous();
    for (ExportedIndex& index : manifest.indexes) {
      append(manifest.warnings, write_index(top, manifest.builds, run, index));
      append(manifest.warnings, write_install_line(store, run, manifest.builds, url, index));
    }
    std::erase_if(manifest.indexes, [](const ExportedIndex& index) { return index.wheels.empty(); });
    append(manifest.warnings, write_joint_index(top, run, manifest));
    append(manifest.warnings, broken_promises(tools, top, manifest.builds, run.info));
  });
  return manifest;
}

}  // namespace matrix
