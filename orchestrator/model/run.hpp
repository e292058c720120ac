#pragma once

#include <optional>

#include "model/compatibility.hpp"
#include "model/machine.hpp"
#include "model/state.hpp"

namespace matrix {

/// The outcome of one probe, which is one check of an installed extension.
struct ProbeResult {
  std::string name;
  State state = State::not_run;
  std::string detail;    ///< One line that says what went wrong; empty for a pass.
  std::string expected;  ///< What should have happened, in words.
  std::string actual;    ///< What did happen, in words.
  bool gpu = false;      ///< The probe needs a GPU.
  double seconds = 0;
  std::optional<CauseId> cause;  ///< Why the probe failed. Older runs do not say.
  Strings failed_tests;          ///< The tests that failed, as pytest or unittest named them.
  StringMap tests;               ///< Each pytest test's outcome: "passed", "failed", "skipped" or "not-run".
  /// What went wrong apart from the failed tests, such as a crash at exit or tests that never ran.
  std::string other_failure;
};

/// A cell's state in an earlier run.
struct PastState {
  std::int64_t run = 0;  ///< The id of that run.
  std::string started;   ///< When that run started.
  State state = State::not_run;
  std::optional<CauseId> cause;
};

/// A cell's verdict in one stored run, and what that run tested.
struct DatedResult {
  std::int64_t run = 0;
  std::string torch;          ///< The column's name in that run.
  std::string date;           ///< When that run started.
  std::string torch_version;  ///< The version with its variant, which a column's own name may hide.
  std::string torch_commit;
  std::string extension;  ///< The row's name in that run.
  std::string commit;     ///< The commit of the extension.
  std::optional<CauseId> cause;
  bool expected = false;  ///< The cell failed as the matrix file expected.
};

/// Consecutive runs in which a cell had the same state and cause.
struct Period {
  std::int64_t first_run = 0;
  std::int64_t last_run = 0;
  State state = State::not_run;
  std::optional<CauseId> cause;
  std::string first_torch;  ///< The torch of `first_run`.
  std::string last_torch;
};

/// The result of one extension build (a row) on one torch build (a column) and one Python, as it is stored
/// and reported.
struct Cell {
  std::string id;         ///< "row/column/python"
  std::string extension;  ///< The row's name.
  std::string torch;      ///< The column's name.
  std::string python;
  State state = State::not_run;
  std::string detail;     ///< One line that says what went wrong; empty for a pass.
  bool cached = false;    ///< The result was taken from the cache.
  bool partial = false;   ///< The cell passed, but probes or tests that need a GPU did not run.
  bool flaky = false;     ///< The probes failed at first, and passed when they were run again.
  bool expected = false;  ///< The cell fails as an `expect` entry of the matrix file says.
  /// The cell fails with no such entry or with another cause, or passes despite such an entry.
  bool unexpected = false;
  std::string reason;  ///< That `expect` entry's reason.
  /// The change since the last run: "regressed", "fixed", "cause-changed", "fewer-tests", "new" or empty.
  std::string change;
  std::optional<Cause> cause;  ///< The main reason why the cell fails.
  std::vector<Cause> also;     ///< Further reasons why the cell fails.
  std::vector<Cause> warnings;
  std::vector<ProbeResult> probes;
  std::string binary;   ///< The SHA-256 of the row's wheel, or of its files.
  std::string log;      ///< The log's path.
  std::string excerpt;  ///< The log's last lines, for a cell that did not pass.
  double seconds = 0;
  std::vector<PastState> history;  ///< The cell's states in earlier runs, newest first.
  std::optional<GpuCoverage> gpu;  ///< The GPUs that the extension runs on; empty if it has no GPU code.
  std::optional<GpuCoverage> torch_gpu;  ///< The GPUs that torch runs on; empty if it has no GPU code.
  Strings depends_on;                    ///< The names of the rows that were installed beside this one.
  bool declared = true;                  ///< The package's metadata allows this torch.

  // The fields below are set for stored runs only. A cell without a verdict keeps the dates of its last one.

  std::optional<DatedResult> failing_since;  ///< The first of the cell's failures since its last pass.
  std::optional<DatedResult> last_pass;      ///< Empty for a cell that passes now.
  std::optional<DatedResult> last_failure;   ///< For a cell without a verdict, its last one if that failed.
  Strings bisect;                            ///< The commands that find where the failure began.
  std::vector<Period> periods;  ///< The cell's results in this run and all kept before it, newest first.

  /// The id of `cause`, if the cell has one.
  std::optional<CauseId> cause_id() const { return cause ? std::optional(cause->id) : std::nullopt; }
  /// Whether the row can be recommended on this column. The value is derived, so old stored cells have it
  /// too.
  Compatibility compatibility() const {
    std::vector<CauseId> causes = ids_of(also);
    if (cause) causes.insert(causes.begin(), cause->id);
    return compatibility_of(state, causes, ids_of(warnings));
  }

  /// A cell with its id and names set, and no result yet.
  static Cell of(const std::string& row, const std::string& column, const std::string& python) {
    return {row + "/" + column + "/" + python, row, column, python};
  }
};

/// What keeps one binary from torch's stable ABI.
struct UnstableUse {
  std::string binary;
  Strings symbols;  ///< The symbols that the binary imports from torch and that are no shims, demangled.
};

/// What reports say about one row, which is one build of an extension.
struct RowInfo {
  std::string name;
  std::string recipe;      ///< The extension's name.
  std::string ref;         ///< The version, or the commit as the matrix names it.
  std::string commit;      ///< The full id, for a row from git.
  std::string built_with;  ///< The name of the column that built the row; empty for a published row.
  std::string toolchain;
  std::string compiler;
  std::string install;  ///< The shell command that gets a user this row.
  /// What `check` found the binaries to need from torch and the host, by keys such as "glibc".
  StringMap needs;
  std::string nvcc;          ///< The version of nvcc, if the build had an nvcc that fits its torch.
  bool uncommitted = false;  ///< The row is a working tree whose source differs from `commit`.
  std::string requirement;   ///< The pin that installs this row, if the default index is all that it takes.
  std::vector<UnstableUse> unstable;  ///< The binaries that `check` found to need more than the stable ABI.
};

/// What reports say about one column, which is one build of torch.
struct ColumnInfo {
  std::string name;
  std::string version;      ///< torch's version, without the variant.
  std::string variant;      ///< "cpu", "cu113", "conda"; empty for the default index.
  std::string commit;       ///< The git commit that torch was built from.
  std::string install;      ///< The shell command that gets a user this torch.
  std::string requirement;  ///< The pin that installs this torch, if the default index is all that it takes.
};

/// One of the parts that a grid is split into.
struct Shard {
  int index = 1;  ///< From 1 to `count`.
  int count = 1;
  std::string plan;  ///< A hash of the whole grid and of all that decides its verdicts.
};

/// Everything about a run except its cells.
struct RunInfo {
  std::int64_t id = 0;   ///< 0 for results that are not stored, such as those of `check` and `plan`.
  std::string name;      ///< The name of the matrix.
  std::string file;      ///< The matrix file, as it was named on the command line.
  std::string started;   ///< ISO 8601, UTC.
  std::string finished;  ///< Empty while the run goes on, and if the run was killed.
  double seconds = 0;
  std::string host;
  std::string version;              ///< The version of the matrix program.
  Strings warnings;                 ///< Warnings about the run as a whole.
  Strings not_checked;              ///< What a static verdict of `check` leaves out.
  std::vector<RowInfo> rows;        ///< The rows, in the order of the matrix file.
  std::vector<ColumnInfo> columns;  ///< The columns, in the order of the matrix file.

  std::string folder;          ///< The working directory of the command.
  Strings only;                ///< The patterns that narrowed the run to part of the matrix.
  std::string resolved;        ///< When indexes and repositories were asked, or when the run's lock was made.
  bool replay = false;         ///< The run used the lock of an earlier run.
  std::string baseline;        ///< What the run's changes are counted from; empty for the runs before it.
  std::optional<Shard> shard;  ///< Set if the run covers only one shard of the grid.
  MachineSpec machine;         ///< The target machine that the verdicts are for.

  // Where the run was read from, for commands that name it. These are not part of its JSON.

  std::string state_folder;  ///< Empty for the default folder.
  std::string json_file;     ///< Empty if the run was read from a state folder.
};

/// A stored run's number, and when it started.
struct RunDate {
  std::int64_t run = 0;
  std::string date;
};

/// A grid of results. A row need not have a cell in every column.
struct Run {
  RunInfo info;
  std::vector<Cell> cells;
  std::vector<RunDate> nights;  ///< The runs that the cells' `periods` cover, newest first.
};

}  // namespace matrix
