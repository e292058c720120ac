#include <fmt/format.h>

#include <algorithm>

#include "commands/run/executors.hpp"
#include "engine/shards.hpp"
#include "history/expectations.hpp"
#include "history/merge.hpp"
#include "services/install/carried_builds.hpp"
#include "session/stored.hpp"
#include "store/shards.hpp"

namespace matrix {
namespace {

void check_usage(const RunOptions& options) {
  const SlurmResources& asked = options.resources;
  const bool for_slurm = options.shards > 0 || !asked.options.empty() ||
                         !(asked.partition + options.build_partition + asked.gpus + asked.time).empty();
  if (for_slurm && options.executor != "slurm")
    throw BadInput(
        "--shards, --partition, --build-partition, --gpus, --time and --sbatch only go with --executor "
        "slurm");
  if (options.shards > shard_limit) throw BadInput(fmt::format("--shards is at most {}", shard_limit));
  if (options.shard.empty()) return;
  parse_shard(options.shard);
  if (options.executor == "slurm") throw BadInput("--executor slurm makes its own shards; give --shards N");
}

/// What `--baseline` asks for. It is read before the run, so that a wrong one costs no time.
struct Baseline {
  Baseline(const Directories& places, std::string named, const Strings& only) : name(std::move(named)) {
    if (name.empty() || name == previous_run) return;
    run = as_past(load_named(places.state, name).run);
    const std::string why = why_no_baseline(run->info, only);
    if (!why.empty()) throw BadInput(fmt::format("{} cannot be the baseline: {}", name, why));
  }

  std::string name;
  std::optional<PastRun> run;  ///< Nothing, where the runs before this one are meant.
};

/// Writes a run's lock to a file of `state`. While that file is there, pruning spares the wheels it names.
void keep_lock(const Toolbox& tools, const fs::path& state, const Store& store, std::int64_t run,
               const Listener& listener) {
  finish_run_files(store, state, run);
  // The cache knows lock files by their paths, so it learns all of them again after the folder has moved.
  const Key newest_known =
      Key("notes", 1).add("newest lock in", fs::weakly_canonical(fs::absolute(state)).string());
  try {
    const std::int64_t known =
        std::strtoll(tools.cache.read_note(newest_known).value_or("0").c_str(), nullptr, 10);
    for (const std::int64_t id : store.newest_runs()) {
      if (id <= known && id != run) continue;
      const fs::path file = lock_file_of(state, id);
      for (const auto& [question, pin] : store.lock(id).pins) {
        for (const Package& package : unmasked(pin, tools.runner.secrets()).packages)
          tools.cache.keep_for(wheel_key(package), file);
      }
    }
    tools.cache.write_note(newest_known, std::to_string(run));
  } catch (const std::system_error& failure) {
    // A full cache must not cost the report.
    listener(
        Event::note(fmt::format("warning: pruning will not spare this run's wheels: {}", failure.what())));
  }
}

/// Makes pruning spare, before all other nightlies, the last good and the first bad one of each new break.
void keep_breaks_first(const Toolbox& tools, const fs::path& state, const Store& store, const Run& run) {
  std::set<std::pair<std::int64_t, std::string>> torches;
  for (const Cell& cell : run.cells) {
    if (!cell.failing_since || !cell.last_pass || cell.failing_since->run != run.info.id) continue;
    for (const DatedResult* side : {&*cell.last_pass, &*cell.failing_since}) {
      if (!night_of(side->torch_version).empty()) torches.emplace(side->run, side->torch_version);
    }
  }
  const std::vector<std::int64_t> kept = torches.empty() ? std::vector<std::int64_t>() : store.newest_runs();
  for (const auto& [id, version] : torches) {
    if (std::ranges::count(kept, id) == 0) continue;
    for (const auto& [question, pin] : store.lock(id).pins) {
      for (const Package& package : unmasked(pin, tools.runner.secrets()).packages) {
        // The nightlies of torch's family have its date and variant, and versions of their own.
        if (night_of(package.version) != night_of(version) ||
            local_version(package.version) != local_version(version))
          continue;
        try {
          tools.cache.keep_for(wheel_key(package), lock_file_of(state, id), Cache::keep_first_mark);
        } catch (const std::system_error&) {
          return;  // The cache is full, of which `keep_lock` has warned.
        }
      }
    }
  }
}

RunResult conclude(Store& store, std::int64_t id, const Baseline& baseline, const Listener& listener) {
  RunResult result{load_for_report(store, id), store.lock(id)};
  Run& run = result.run;
  Comparison comparison(run);
  if (baseline.run) {
    comparison.add_earlier_run(*baseline.run);
    run.info.baseline = baseline.name;
    store.update_run(run.info, result.lock);
  } else {
    add_earlier_runs(store, run.info, comparison);
  }
  for (std::size_t place = 0; place < run.cells.size(); ++place)
    run.cells[place].change = comparison.mark(place);
  store.save_changes(run);
  // A shard knows only its own folder. The merged run gets its dates from the whole history.
  if (!run.info.shard) store.save_dates(run);
  if (!baseline.name.empty() && comparison.has_past()) result.diff = comparison.diff();
  if (!baseline.name.empty() && !result.diff)
    listener(Event::note("there is no earlier run to compare with"));
  result.status = result.diff ? comparison.exit_status() : exit_status(run);
  return result;
}

}  // namespace

RunResult run_matrix(const RunOptions& options, const Listener& listener) {
  check_usage(options);
  Session session(options, listener);
  const Baseline baseline(options, options.baseline, options.only);
  Store store(options.state, Store::Open::create, session.services.secrets());
  const auto show = [&](std::int64_t stored, const std::set<std::string>& without_fix) {
    Run run = conclude(store, stored, baseline, [](const Event&) {}).run;
    for (Cell& cell : run.cells) {
      if (cell.cause && without_fix.contains(cell.id)) cell.cause->fix.clear();
    }
    options.show_verdict(run);
  };
  const std::int64_t id =
      options.executor == "slurm"
          ? run_on_slurm(session, store, options)
          : run_locally(session, store, options, options.show_verdict ? show : VerdictsStored());
  keep_lock(session.services.tools, options.state, store, id, listener);
  // Slurm's tasks share the cache with the process that merges them.
  if (!options.shard.empty() && !session.services.tools.own.contains(run_id_variable)) {
    std::vector<Cell> cells;
    for (ShardRun& shard : read_shards(options.state))
      std::ranges::move(shard.cells, std::back_inserter(cells));
    try {
      carry_builds(session.services.tools.cache, cells, options.state);
    } catch (const std::system_error& failure) {
      listener(Event::note(fmt::format("warning: this shard does not carry its builds: {}", failure.what())));
    }
  }
  RunResult result = conclude(store, id, baseline, listener);
  keep_breaks_first(session.services.tools, options.state, store, result.run);
  return result;
}

RunResult merge_runs(const Strings& folders, const std::string& baseline, const Directories& places,
                     const Listener& listener) {
  std::vector<ShardRun> shards;
  for (const std::string& folder : folders) {
    std::vector<ShardRun> found = read_shards(folder);
    if (found.empty()) listener(Event::note("warning: no run is stored in " + folder));
    std::ranges::move(found, std::back_inserter(shards));
  }
  const MergedRun merger = merge_shards(shards);
  const Baseline before(places, baseline, merger.info.only);
  for (const std::string& warning : merger.info.warnings) listener(Event::note("warning: " + warning));
  Store store(places.state, Store::Open::create);
  const std::int64_t id = store_merged(merger, store, places.state).id;
  const Toolbox tools(places.cache);
  for (const ShardRun* shard : merger.shards) {
    try {
      for (const std::string& warning : adopt_builds(tools.cache, shard->cells, shard->place))
        listener(Event::note("warning: " + warning));
    } catch (const std::system_error& failure) {
      listener(
          Event::note(fmt::format("warning: the builds of a shard cannot be exported: {}", failure.what())));
    }
  }
  keep_lock(tools, places.state, store, id, listener);
  RunResult result = conclude(store, id, before, listener);
  keep_breaks_first(tools, places.state, store, result.run);
  return result;
}

}  // namespace matrix
