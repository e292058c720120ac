#include "commands/cache.hpp"

#include "commands/stored.hpp"
#include "services/install/export.hpp"
#include "services/tools/conda.hpp"
#include "services/tools/uv.hpp"
#include "system/cache/pruning.hpp"
#include "system/signals/signals.hpp"

namespace matrix {

CacheUsage tend_cache(const Places& places, std::optional<std::uint64_t> limit) {
  catch_interrupts();
  const Toolbox tools(places.cache);
  if (!limit) return measure(tools.cache);
  return prune(tools.cache, *limit, [&] {
    clear_uv_cache(tools);
    clear_conda_cache(tools);
  });
}

ExportManifest export_run(const Places& places, const std::string& run, const ExportRule& rule,
                          const std::string& folder) {
  if (folder.empty()) throw BadInput("-o needs the name of a folder");
  const Store store(places.state, Store::Open::existing);
  ExportManifest manifest = select_exports(load_for_report(store, store.find_run(run)), rule);
  catch_interrupts();
  if (!manifest.builds.empty()) write_export(Toolbox(places.cache).cache, manifest, folder);
  return manifest;
}

}  // namespace matrix
