#include "commands/export/export.hpp"

#include "commands/export/install_line.hpp"
#include "commands/export/package_index.hpp"
#include "commands/export/promises.hpp"
#include "services/install/export.hpp"
#include "services/tools/toolbox.hpp"
#include "session/stored.hpp"
#include "system/signals/signals.hpp"

namespace matrix {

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
  write_export(tools.cache, manifest, options.output, [&](const fs::path& top) {
    if (!options.rule.index) return;
    const std::string url = options.url.empty() ? Url::of_path(fs::canonical(options.output).string()).text()
                                                : Url(options.url).anonymous();
    for (ExportedIndex& index : manifest.indexes) {
      append(manifest.warnings, write_index(top, manifest.builds, run, index));
      append(manifest.warnings, write_install_line(store, run, manifest.builds, url, index));
    }
    std::erase_if(manifest.indexes, [](const ExportedIndex& index) { return index.wheels.empty(); });
    append(manifest.warnings, broken_promises(tools, top, manifest.builds, run.info));
  });
  return manifest;
}

}  // namespace matrix
