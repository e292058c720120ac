#pragma once

#include "history/comparison.hpp"
#include "store/store.hpp"

namespace matrix {

/// A stored run as it is reported: with what its cells say about one another, and with their past.
Run load_for_report(const Store& store, std::int64_t id);
/// Has `comparison` take in the runs before `info`'s.
void look_back(const Store& store, const RunInfo& info, Comparison& comparison);

/// The run that a user names: by its number in `state`, as "latest", by another state folder, or by a file of
/// its JSON.
SavedRun load_named(const fs::path& state, const std::string& name);

/// What changed between two runs that a user names, and the exit status that this earns. An empty `before`
/// stands for the runs before `after`.
std::pair<Diff, int> compare_runs(const fs::path& state, const std::string& before, const std::string& after);

/// The run and the one cell that `pattern` names: in `run`, or if that is empty in the newest run that has
/// one.
struct FoundCell {
  RunInfo info;
  Cell cell;
};
FoundCell find_cell(const Store& store, const std::string& run, const std::string& pattern);

}  // namespace matrix
