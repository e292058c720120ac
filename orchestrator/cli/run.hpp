#pragma once

#include "cli/order.hpp"
#include "cluster/slurm.hpp"
#include "store/store.hpp"

namespace matrix {

/// The arguments of `matrix run`.
struct RunOrder : Order {
  int jobs = 0;
  int retries = 0;
  bool require_gpu = false;
  std::string baseline;
  std::string shard;
  std::string executor = "local";
  int shards = 0;
  Resources resources;
};

// Each runs the order into the store, and gives the run's id.
std::int64_t run_here(Session& session, Store& store, const RunOrder& order);
std::int64_t run_on_slurm(Session& session, Store& store, const RunOrder& order);

/// Writes a run's lock to a file of `state`. While that file is there, pruning spares the wheels it names.
void keep_lock(const Cache& cache, const fs::path& state, const Store& store, std::int64_t run);

}  // namespace matrix
