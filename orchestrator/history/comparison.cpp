#include "history/comparison.hpp"

#include <algorithm>
#include <set>

#include "history/bisect_commands.hpp"
#include "history/cell_matcher.hpp"
#include "history/expectations.hpp"
#include "history/new_failures.hpp"
#include "history/timeline.hpp"

namespace matrix {
namespace {

/// The tests that passed before, and have now neither passed nor failed.
Strings no_longer_run(const PastCell& before, const Cell& now) {
  std::set<std::string_view> run;
  for (const ProbeResult& probe : now.probes) {
    for (const auto& [test, outcome] : probe.tests) {
      if (outcome == "passed" || outcome == "failed") run.insert(test);
    }
  }
  Strings lost;
  std::ranges::copy_if(before.passed_tests, std::back_inserter(lost),
                       [&](const std::string& test) { return !run.contains(test); });
  return lost;
}

/// Looks up the commits of the extension and of torch for the cells of one run.
class Commits {
 public:
  explicit Commits(const RunInfo& info) : run_(info.id) {
    for (const RowInfo& row : info.rows) rows_[row.name] = row.commit;
    for (const ColumnInfo& column : info.columns) columns_[column.name] = column.commit;
  }

  CellSnapshot of(const PastCell& cell) const {
    return {run_, cell, lookup(rows_, cell.extension), lookup(columns_, cell.torch)};
  }

 private:
  std::int64_t run_;
  StringMap rows_;
  StringMap columns_;
};

}  // namespace

Comparison::Comparison(const Run& run) : run_(run), before_(run.cells.size()) {}

std::vector<std::optional<PastState>> Comparison::add_earlier_run(const PastRun& past) {
  const Commits commits(past.info);
  CellMatcher earlier = matcher_of(past.cells);
  std::vector<std::optional<PastState>> states(run_.cells.size());
  for (std::size_t place = 0; place < run_.cells.size(); ++place) {
    const auto found = earlier.find(run_.cells[place].id);
    if (!found) continue;
    const PastCell& cell = past.cells[*found];
    states[place] = PastState{past.info.id, past.info.started, cell.state, cell.cause};
    std::optional<CellSnapshot>& known = before_[place];
    if (!known || (!is_verdict(known->cell.state) && is_verdict(cell.state))) known = commits.of(cell);
  }
  if (newest_) return states;
  newest_ = past.info;
  // A part of a matrix says nothing of the rest.
  if (run_.info.shard || (!run_.info.only.empty() && run_.info.only != past.info.only)) return states;
  CellMatcher present = matcher_of(run_.cells);
  for (const PastCell& cell : past.cells) {
    if (cell.state != State::excluded && !present.find(cell.id)) gone_.push_back(commits.of(cell));
  }
  return states;
}

std::string Comparison::change(std::size_t place) const {
  const Cell& now = run_.cells[place];
  const std::optional<CellSnapshot>& before = before_[place];
  if (!newest_) return "";
  if (!before) return now.state == State::excluded ? "" : "new";
  if (!is_verdict(before->cell.state)) return is_verdict(now.state) ? "new" : "";
  if (!is_verdict(now.state)) return now.state == State::excluded ? "gone" : "no-verdict";
  if (is_failure(before->cell.state) != is_failure(now.state))
    return is_failure(now.state) ? "regressed" : "fixed";
  if (is_failure(now.state)) {
    const PastCell present = as_past_cell(now);
    if (!fails_alike(before->cell, present) || !new_failures(before->cell, present).empty())
      return "cause-changed";
  }
  return no_longer_run(before->cell, now).empty() ? "" : "fewer-tests";
}

bool Comparison::needs_details() const {
  for (std::size_t place = 0; place < run_.cells.size(); ++place) {
    const std::optional<CellSnapshot>& known = before_[place];
    if (is_verdict(run_.cells[place].state) && !(known && is_verdict(known->cell.state))) return true;
  }
  return false;
}

std::string Comparison::mark(std::size_t place) const {
  const std::string kind = change(place);
  // The cell's state already shows these two kinds of change.
  return kind == "gone" || kind == "no-verdict" ? "" : kind;
}

Diff Comparison::diff() const {
  Diff diff{newest_.value_or(RunInfo()), run_.info};
  const Commits commits(run_.info);
  const BisectCommands searches(run_);
  for (std::size_t place = 0; place < run_.cells.size(); ++place) {
    const Cell& cell = run_.cells[place];
    const std::string kind = change(place);
    if (!kind.empty()) {
      const std::optional<CellSnapshot>& before = before_[place];
      const PastCell now = as_past_cell(cell);
      diff.changes.push_back({kind, before, commits.of(now), cell.cause, cell.unexpected,
                              before ? new_failures(before->cell, now) : Strings()});
      if (before && (kind == "fewer-tests" || kind == "fixed"))
        diff.changes.back().no_longer_run = no_longer_run(before->cell, cell);
      if (kind != "fewer-tests") diff.changes.back().bisect = searches.of(place, diff.changes.back());
    } else if (cell.state != State::excluded) {
      ++diff.unchanged;
    }
    // The earlier run may lack a cell whose column was renamed, and then the cell's own dates tell.
    const std::optional<CellSnapshot>& last = before_[place];
    if (is_broken(cell) && (last && is_verdict(last->cell.state)
                                ? is_failure(last->cell.state)
                                : cell.failing_since && cell.failing_since->run != run_.info.id))
      diff.still_failing.push_back(cell);
  }
  for (const CellSnapshot& cell : gone_) diff.changes.push_back({"gone", cell});
  std::ranges::stable_sort(diff.changes, {}, [](const Change& one) {
    const std::string cause = to_string(one.cause_id());
    return std::tuple(std::ranges::find(change_kinds, one.change), cause.empty(), cause);
  });
  return diff;
}

int Comparison::exit_status() const {
  if (!newest_) return matrix::exit_status(run_);
  for (std::size_t place = 0; place < run_.cells.size(); ++place) {
    if (!run_.cells[place].unexpected) continue;
    // Tests are renamed and removed on purpose too, so losing some is shown, and fails no run.
    if (const std::string kind = change(place); !kind.empty() && kind != "fewer-tests") return 1;
  }
  return is_fully_judged(run_) ? 0 : 3;
}

PastCell as_past_cell(const Cell& cell) {
  PastCell past{cell.id, cell.extension, cell.torch, cell.state, cell.cause_id()};
  for (const Cause& cause : cell.also) past.also.push_back(cause.id);
  std::ranges::copy_if(cell.probes, std::back_inserter(past.failed_probes),
                       [](const ProbeResult& probe) { return probe.state == State::fail; });
  for (const ProbeResult& probe : cell.probes) {
    for (const auto& [test, outcome] : probe.tests) {
      if (outcome == "passed") past.passed_tests.push_back(test);
    }
  }
  return past;
}

PastRun as_past(const Run& run) {
  PastRun past{run.info};
  std::ranges::transform(run.cells, std::back_inserter(past.cells), as_past_cell);
  return past;
}

std::string scope_of(const RunInfo& info) {
  return shell_command(info.only) + (info.replay ? "\n" + info.resolved : "");
}

std::string why_no_baseline(const RunInfo& baseline, const Strings& only) {
  if (baseline.id == 0) return "nothing was run for it";
  if (baseline.finished.empty()) return "it did not finish";
  if (baseline.shard) return "it is one shard of a run";
  if (!baseline.only.empty() && baseline.only != only) return "it ran only " + shell_command(baseline.only);
  return "";
}

}  // namespace matrix
