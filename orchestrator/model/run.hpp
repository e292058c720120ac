#pragma once

#include <optional>

#include "model/compatibility.hpp"
#include "model/machine.hpp"
#include "model/state.hpp"

namespace matrix {

struct ProbeResult {
  std::string name;
  State state = State::not_run;
  std::string detail;  ///< One line; empty for a pass.
  std::string expected;
  std::string actual;
  bool gpu = false;  ///< It needs a GPU.
  double seconds = 0;
  std::optional<CauseId> cause;  ///< Why the probe failed. Older runs do not say.
  Strings failed_tests;
  StringMap tests;  ///< Of a pytest probe, each test's outcome: "passed", "failed" or "skipped".
};

/// A cell's state in an earlier run.
struct PastState {
  std::int64_t run = 0;
  std::string started;
  State state = State::not_run;
  std::optional<CauseId> cause;
};

/// One row under one column on one Python, as it is stored and reported.
struct Cell {
  std::string id;  ///< "row/column/python"
  std::string extension;
  std::string torch;
  std::string python;
  State state = State::not_run;
  std::string detail;  ///< One line that says what went wrong; empty for a pass.
  bool cached = false;
  bool partial = false;     ///< A pass without its GPU probes.
  bool flaky = false;       ///< Tries disagreed.
  bool expected = false;    ///< It fails as an `expect` entry says.
  bool unexpected = false;  ///< It fails with no such entry or another cause, or passes despite one.
  std::string reason;       ///< That `expect` entry's reason.
  std::string change;       ///< Since the run before: "regressed", "fixed", "cause-changed", "new" or empty.
  std::optional<Cause> cause;
  std::vector<Cause> also;
  std::vector<Cause> warnings;
  std::vector<ProbeResult> probes;
  std::string binary;   ///< The SHA-256 of the row's wheel, or of its files.
  std::string log;      ///< The log's path.
  std::string excerpt;  ///< Its last lines, for a cell that did not pass.
  double seconds = 0;
  std::vector<PastState> history;  ///< Newest first.
  std::optional<GpuCoverage> gpu;  ///< Of the extension, if it has GPU code.
  std::optional<GpuCoverage> torch_gpu;

  /// The id of `cause`, if the cell has one.
  std::optional<CauseId> cause_id() const { return cause ? std::optional(cause->id) : std::nullopt; }
  /// Whether the row can be recommended on this column. It is derived, so stored cells of any age have it.
  Compatibility compatibility() const {
    std::vector<CauseId> causes = ids_of(also);
    if (cause) causes.insert(causes.begin(), cause->id);
    return compatibility_of(state, causes, ids_of(warnings));
  }

  static Cell of(const std::string& row, const std::string& column, const std::string& python) {
    return {row + "/" + column + "/" + python, row, column, python};
  }
};

struct RowInfo {
  std::string name;
  std::string recipe;      ///< The extension's name.
  std::string ref;         ///< The version, or the commit as the matrix names it.
  std::string commit;      ///< The full id, for a row from git.
  std::string built_with;  ///< The name of the column that built it; empty for a published row.
  std::string toolchain;
  std::string compiler;
  std::string install;       ///< The shell command that gets a user this row.
  StringMap needs;           ///< From `check`: what its binaries ask of torch and the host, such as "glibc".
  std::string nvcc;          ///< Its version, where the build had one that fits its torch.
  bool uncommitted = false;  ///< It is a working tree whose tracked files differ from `commit`.
  std::string requirement;   ///< The pin that installs this row, if the default index is all that it takes.
};

struct ColumnInfo {
  std::string name;
  std::string version;      ///< Without the variant.
  std::string variant;      ///< "cpu", "cu113", "conda"; empty for the default index.
  std::string commit;       ///< torch's own.
  std::string install;      ///< The shell command that gets a user this torch.
  std::string requirement;  ///< The pin that installs this torch, if the default index is all that it takes.
};

/// One of the parts that a grid is split into.
struct Shard {
  int index = 1;  ///< From 1 to `count`.
  int count = 1;
  std::string plan;  ///< A hash of the whole grid and of all that decides its verdicts.
};

struct RunInfo {
  std::int64_t id = 0;   ///< 0 for results that are not stored, as those of `check` and `plan`.
  std::string name;      ///< The matrix's.
  std::string file;      ///< The matrix file, as it was named on the command line.
  std::string started;   ///< ISO 8601, UTC.
  std::string finished;  ///< Empty while it runs, and if it was killed.
  double seconds = 0;
  std::string host;
  std::string version;              ///< Of matrix.
  Strings warnings;                 ///< About the run as a whole.
  Strings not_checked;              ///< From `check`: what a static verdict leaves out.
  std::vector<RowInfo> rows;        ///< In the order of the matrix file.
  std::vector<ColumnInfo> columns;  ///< Likewise.

  std::string folder;    ///< Where the command was given.
  Strings only;          ///< The patterns that narrowed it to part of the matrix.
  std::string resolved;  ///< When indexes and repositories were asked: with a lock, when that was made.
  bool replay = false;   ///< Its lock is that of an earlier run.
  std::string baseline;  ///< What its changes are counted from, if not the runs before it.
  std::optional<Shard> shard;
  MachineSpec machine;  ///< The one that was meant.
};

/// A grid. A row need not have a cell in every column.
struct Run {
  RunInfo info;
  std::vector<Cell> cells;
};

}  // namespace matrix
