#include "cli/run.hpp"

#include <fmt/format.h>

#include "cli/conclusion.hpp"
#include "cli/output.hpp"
#include "engine/shards.hpp"
#include "model/json.hpp"

namespace matrix {
namespace {

void check_usage(const RunOrder& order) {
  const Resources& asked = order.resources;
  const bool for_slurm =
      order.shards > 0 || !asked.options.empty() || !(asked.partition + asked.gpus + asked.time).empty();
  if (for_slurm && order.executor != "slurm")
    throw BadInput("--shards, --partition, --gpus, --time and --sbatch only go with --executor slurm");
  if (order.shards > shard_limit) throw BadInput(fmt::format("--shards is at most {}", shard_limit));
  if (order.shard.empty()) return;
  parse_shard(order.shard);
  if (order.executor == "slurm") throw BadInput("--executor slurm makes its own shards; give --shards N");
}

int execute(const RunOrder& order) {
  check_usage(order);
  const std::unique_ptr<Session> session = order.open();
  const Baseline baseline(order, order.baseline, order.only);
  Store store(order.state, Store::Open::create, session->tools.runner.secrets());
  const std::int64_t id = (order.executor == "slurm" ? run_on_slurm : run_here)(*session, store, order);
  session->progress.stop();
  keep_lock(session->tools.cache, order.state, store, id);
  return conclude(store, id, order, baseline);
}

}  // namespace

void keep_lock(const Cache& cache, const fs::path& state, const Store& store, std::int64_t run) {
  const fs::path file = fs::absolute(state) / "locks" / fmt::format("{}.json", run);
  const Lock lock = store.lock(run);
  write_file(file, run_document({store.info(run)}, {}, &lock));
  try {
    for (const auto& [question, pin] : lock.pins) {
      for (const Package& package : pin.packages) cache.keep_for(wheel_key(package), file);
    }
  } catch (const std::system_error& failure) {
    // A full cache must not cost the report.
    tell(fmt::format("warning: pruning will not spare this run's wheels: {}", failure.what()));
  }
}

Subcommand run_command() {
  auto order = std::make_shared<RunOrder>();
  Resources& resources = order->resources;
  return {
      "run", "Install, build and probe a matrix; store and show the grid",
      "matrix run matrix.yaml --only '*/2.4.1/*'",
      order->matrix_options({
          {"-j,--jobs", &order->jobs, "N", "Builds and probes at a time (the number of cores)"},
          {"--require-gpu", &order->require_gpu, "", "Give no verdict where a probe lacks its GPU"},
          {"--retries", &order->retries, "N", "Probe a failing cell again; if it then passes it is flaky"},
          baseline_option(order->baseline),
          {"--shard", &order->shard, "K/N", "Run the Kth of N parts, for `matrix merge`"},
          {"--executor", &order->executor, "", "Where it runs (local)", false, {"local", "slurm"}},
          {"--shards", &order->shards, "N", "Slurm: tasks that probe (one for each torch)"},
          {"--partition", &resources.partition, "NAME", "Slurm: the partition"},
          {"--gpus", &resources.gpus, "[TYPE:]N", "Slurm: GPUs for each task that probes"},
          {"--time", &resources.time, "LIMIT", "Slurm: each task's time, as sbatch takes it"},
          {.names = "--sbatch",
           .target = &resources.options,
           .value_name = "OPTION",
           .help = "Slurm: any other option, as in --sbatch=--mem=8G; may be repeated",
           .repeated = true},
      }),
      [order] { return execute(*order); }};
}

}  // namespace matrix
