#include "cli/conclusion.hpp"
#include "cli/output.hpp"
#include "cli/run.hpp"
#include "store/shards.hpp"

namespace matrix {
namespace {

struct Arguments : Places {
  Strings folders;
  std::string baseline;
};

int execute(const Arguments& arguments) {
  std::vector<ShardRun> shards;
  for (const std::string& folder : arguments.folders) {
    std::vector<ShardRun> found = read_shards(folder);
    if (found.empty()) tell("warning: no run is stored in " + folder);
    std::ranges::move(found, std::back_inserter(shards));
  }
  const Merger merger = merge_shards(shards);
  const Baseline baseline(arguments, arguments.baseline, merger.info.only);
  for (const std::string& warning : merger.info.warnings) tell("warning: " + warning);
  Store store(arguments.state, Store::Open::create);
  const std::int64_t id = store_merged(merger, store, arguments.state).id;
  keep_lock(Toolbox(arguments.cache).cache, arguments.state, store, id);
  return conclude(store, id, arguments, baseline);
}

}  // namespace

Subcommand merge_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"merge", "Join the shards of a run into one run", "matrix merge shards/* --baseline",
          arguments->options({
              {"folders", &arguments->folders, "STATE_DIR", "The state folder of each shard", true},
              baseline_option(arguments->baseline),
          }),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
