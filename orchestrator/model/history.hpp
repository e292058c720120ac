#pragma once

#include "model/package.hpp"
#include "model/run.hpp"

// These types describe runs as they are listed, saved and compared. A run is a grid of cells, and a cell is
// the result of one extension build on one torch build.

namespace matrix {

/// One entry in a list of runs.
struct RunSummary {
  RunInfo info;
  std::map<State, std::size_t> states;  ///< How many of the run's cells have each state.
};

/// What `run`, `plan` and `report` print as JSON.
struct SavedRun {
  Run run;
  std::optional<Lock> lock;  ///< The packages and commits that the run resolved, if the document has them.
};

/// As much of a cell as a comparison needs.
struct PastCell {
  std::string id;
  std::string extension;
  std::string torch;
  State state = State::not_run;
  std::optional<CauseId> cause;  ///< The cell's main cause, if the cell has one.
  std::vector<CauseId> also;     ///< The cell's further causes.
  std::vector<ProbeResult> failed_probes;
  Strings passed_tests;  ///< The tests that passed, in any of the cell's probes.
};

/// As much of a run as a comparison needs.
struct PastRun {
  RunInfo info;
  std::vector<PastCell> cells;
};

/// A cell as it was in one of the two runs that are compared.
struct CellSnapshot {
  std::int64_t run = 0;  ///< The id of that run.
  PastCell cell;
  std::string commit;  ///< The commit of the extension.
  std::string torch_commit;
};

/// What can become of a cell between two runs, the most pressing first.
inline constexpr std::array<std::string_view, 7> change_kinds{
    "regressed", "cause-changed", "fewer-tests", "new", "no-verdict", "fixed", "gone"};

/// How one cell differs between two runs.
struct Change {
  std::string change;                  ///< One of `change_kinds`.
  std::optional<CellSnapshot> before;  ///< Empty if the earlier run lacks the cell.
  std::optional<CellSnapshot> after;   ///< Empty if the later run lacks the cell.
  std::optional<Cause> cause;          ///< The cause that the cell has now, if any.
  bool unexpected = false;             ///< The new result is not what the matrix file expects.
  Strings new_failures;                ///< What fails now and did not, in a cell that failed before.
  Strings bisect;                      ///< The commands that find where the failure began.
  Strings no_longer_run;               ///< The tests that passed before, and are now skipped or gone.

  /// The id of the cell's present cause, or else of its earlier cause. Empty if the cell had neither.
  std::optional<CauseId> cause_id() const;
  /// `after` if that is set, and otherwise `before`.
  const CellSnapshot& latest() const;
};

/// The comparison of two runs.
struct Diff {
  RunInfo before;
  RunInfo after;
  std::vector<Change> changes;  ///< The cells that changed, sorted by kind and then by cause.
  std::size_t unchanged = 0;    ///< How many cells did not change.
  /// The cells that failed before and have not been mended or expected, with or without a verdict now.
  std::vector<Cell> still_failing;
};

/// Short labels for what sets a run apart from a full, fresh run: "shard 1/3", "only *cpu*", "a replay".
/// Empty for an ordinary run.
Strings run_qualifiers(const RunInfo& info);

/// Reads the JSON of a saved run. Throws std::exception if the text is no such document.
SavedRun parse_run_document(std::string_view text);
/// The comparison as a JSON document.
std::string diff_document(const Diff& diff);
/// The list of runs as a JSON document.
std::string runs_document(const std::vector<RunSummary>& runs);

/// One job of a CI system, which runs one shard of the grid.
struct ShardJob {
  std::string shard;      ///< "1/3"
  std::size_t cells = 0;  ///< How many cells the shard has.
  Strings torch;          ///< The torch builds that the shard uses.
};
/// The value of a GitHub Actions `strategy.matrix`, on one line.
std::string github_document(const std::vector<ShardJob>& jobs);

}  // namespace matrix
