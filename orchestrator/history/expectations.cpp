#include "history/expectations.hpp"

#include <algorithm>

namespace matrix {
namespace {

bool has_its_answer(const Cell& cell) { return is_verdict(cell.state) || cell.state == State::excluded; }

/// One thing that is wrong with a cell. `probe` and `test` are empty where none has a part in it.
struct Failure {
  std::optional<CauseId> cause;
  std::string probe;
  std::string test;
};

/// Lists the cell's failures, those with its main cause first. The causes in `also` are left out, since no
/// probe reached them.
std::vector<Failure> failures_of(const Cell& cell) {
  const std::optional<CauseId> cause = cell.cause_id();
  std::vector<Failure> failures;
  for (const ProbeResult& probe : cell.probes) {
    if (probe.state != State::fail) continue;
    for (const std::string& test : probe.failed_tests.empty() ? Strings{""} : probe.failed_tests)
      failures.push_back({probe.cause ? probe.cause : cause, probe.name, test});
    if (!probe.other_failure.empty()) failures.push_back({probe.cause ? probe.cause : cause, probe.name});
  }
  const auto others =
      std::ranges::stable_partition(failures, [&](const Failure& one) { return one.cause == cause; });
  if (others.begin() == failures.begin()) failures.insert(failures.begin(), Failure{cause});
  return failures;
}

bool allows(const CellPattern& entry, const Failure& failure) {
  const auto fits = [](const Strings& patterns, const std::string& name) {
    return patterns.empty() || (!name.empty() && matches_any(patterns, name));
  };
  return (!entry.cause || entry.cause == failure.cause) && fits(entry.probes, failure.probe) &&
         fits(entry.tests, failure.test);
}

}  // namespace

void apply_expectations(const std::vector<CellPattern>& expect, Cell& cell) {
  if (cell.state != State::pass && !is_failure(cell.state)) return;
  std::vector<const CellPattern*> entries;
  for (const CellPattern& entry : expect) {
    if (entry.covers(cell.extension, cell.torch, cell.python)) entries.push_back(&entry);
  }
  if (!entries.empty()) cell.reason = entries.back()->reason;
  cell.expected = is_failure(cell.state) && !entries.empty();
  const std::vector<Failure> failures = cell.expected ? failures_of(cell) : std::vector<Failure>();
  for (const Failure& failure : failures) {
    const auto found =
        std::ranges::find_if(entries, [&](const CellPattern* entry) { return allows(*entry, failure); });
    if (found == entries.end()) {
      cell.expected = false;
    } else if (&failure == failures.data()) {
      cell.reason = (*found)->reason;
    }
  }
  cell.unexpected = is_failure(cell.state) ? !cell.expected : !entries.empty();
}

int exit_status(const std::vector<Cell>& cells) {
  if (std::ranges::any_of(cells, &Cell::unexpected)) return 1;
  return std::ranges::all_of(cells, has_its_answer) ? 0 : 3;
}

int exit_status(const Run& run) {
  const int status = exit_status(run.cells);
  return status == 0 && !is_fully_judged(run) ? 3 : status;
}

bool is_fully_judged(const Run& run) {
  return !run.info.finished.empty() && std::ranges::all_of(run.cells, has_its_answer);
}

}  // namespace matrix
