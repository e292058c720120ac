#pragma once

#include "history/comparison.hpp"
#include "store/store.hpp"

namespace matrix {

/// Loads a stored run, and adds what a report shows besides: what the cells imply about one another, and
/// their results in earlier runs.
Run load_for_report(const Store& store, std::int64_t id);
/// Adds to `comparison` the stored runs that came before the run of `info`.
void add_earlier_runs(const Store& store, const RunInfo& info, Comparison& comparison);

/// Loads the run that a user names: by its number in `state`, as "latest", by another state folder, or by a
/// file of its JSON.
SavedRun load_named(const fs::path& state, const std::string& name);

/// What changed between two runs that a user names, and the exit status for those changes. An empty `before`
/// stands for the runs before `after`.
std::pair<Diff, int> compare_runs(const fs::path& state, const std::string& before, const std::string& after);

/// A stored cell, with the run that it belongs to.
struct FoundCell {
  RunInfo info;
  Cell cell;
};
/// Finds the one cell that `pattern` names in `run`. If `run` is empty, the newest run with such a cell is
/// used.
FoundCell find_cell(const Store& store, const std::string& run, const std::string& pattern);

}  // namespace matrix
