#include "commands/cache/cache.hpp"

#include "services/tools/conda.hpp"
#include "services/tools/uv.hpp"
#include "system/cache/pruning.hpp"
#include "system/signals/signals.hpp"

namespace matrix {

CacheUsage measure_cache(const Directories& places, std::optional<std::uint64_t> limit,
                         std::optional<std::uint64_t> nightlies) {
  catch_interrupts();
  const Toolbox tools(places.cache);
  if (!limit) return measure(tools.cache);
  return prune(tools.cache, *limit, nightlies.value_or(default_nightlies_budget), [&] {
    clear_uv_cache(tools);
    clear_conda_cache(tools);
  });
}

}  // namespace matrix
