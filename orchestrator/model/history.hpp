#pragma once

#include "model/package.hpp"
#include "model/run.hpp"

// Runs as they are listed, saved and compared.

namespace matrix {

struct RunSummary {
  RunInfo info;
  std::map<State, std::size_t> states;
};

/// What `run`, `plan` and `report` print as JSON.
struct SavedRun {
  Run run;
  std::optional<Lock> lock;
};

/// As much of a cell as a comparison needs.
struct PastCell {
  std::string id;
  std::string extension;
  std::string torch;
  State state = State::not_run;
  std::optional<CauseId> cause;
  std::vector<CauseId> also;
  std::vector<ProbeResult> failed_probes;
};

struct PastRun {
  RunInfo info;
  std::vector<PastCell> cells;
};

/// A cell on one side of a change.
struct Sighting {
  std::int64_t run = 0;
  PastCell cell;
  std::string commit;  ///< The extension's.
  std::string torch_commit;
};

/// What can become of a cell between two runs, the most pressing first.
inline constexpr std::array<std::string_view, 6> change_kinds{"regressed",  "cause-changed", "new",
                                                              "no-verdict", "fixed",         "gone"};

struct Change {
  std::string change;  ///< One of `change_kinds`.
  std::optional<Sighting> before;
  std::optional<Sighting> after;
  std::optional<Cause> cause;  ///< The one that it has now.
  bool unexpected = false;
  Strings new_failures;  ///< What fails now and did not, in a cell that failed before.
  Strings bisect;        ///< The commands that find where the failure began.

  /// The id of the cause that it has, or else of the one that it had.
  std::optional<CauseId> cause_id() const;
  const Sighting& latest() const;
};

struct Diff {
  RunInfo before;
  RunInfo after;
  std::vector<Change> changes;  ///< By kind, then by cause.
  std::size_t unchanged = 0;
};

/// What sets a run apart from a whole one, in a few words each: "shard 1/3", "only *cpu*", "a replay".
Strings peculiarities(const RunInfo& info);

/// Throws std::exception on text that is no such document.
SavedRun parse_run_document(std::string_view text);
std::string diff_document(const Diff& diff);
std::string runs_document(const std::vector<RunSummary>& runs);

/// One job of a CI system.
struct ShardJob {
  std::string shard;  ///< "1/3"
  std::size_t cells = 0;
  Strings torch;
};
/// The value of a GitHub Actions `strategy.matrix`, on one line.
std::string github_document(const std::vector<ShardJob>& jobs);

}  // namespace matrix
