#include "history/timeline.hpp"

#include <algorithm>
#include <utility>

#include "history/bisect_commands.hpp"
#include "packages/version.hpp"

namespace matrix {
namespace {

Period period_of(const PastCell& cell, const RunAxes& axes) {
  const std::string torch = axes.torch_version(cell.torch);
  return {axes.info().id, axes.info().id, cell.state, cell.cause, torch, torch};
}

/// Whether two versions of torch are different releases. One nightly only continues another.
bool are_other_releases(const std::string& left, const std::string& right) {
  return left != right && night_of(left).empty() && night_of(right).empty();
}

}  // namespace

Timeline::Timeline(Run& run, std::size_t history_size)
    : run_(run), history_size_(history_size), axes_(run.info) {
  run.nights = {{run.info.id, run.info.started}};
  for (Cell& cell : run.cells) {
    Search& search = searches_.emplace_back(
        Search{.cell = {cell.id, cell.extension, cell.torch, cell.state, cell.cause_id()},
               .had_dates = cell.failing_since || cell.last_pass});
    cell.periods = {period_of(search.cell, axes_)};
    search.is_open = !search.had_dates &&
                     (is_failure(cell.state) || (!is_verdict(cell.state) && cell.state != State::excluded));
    if (search.is_open && is_failure(cell.state)) cell.failing_since = axes_.dated(search.cell);
  }
}

const PastCell* Timeline::find(Search& search, Predecessors& earlier) {
  if (const PastCell* same = earlier.by_id(search.cell.id)) return same;
  const PastCell* nearest = search.is_new ? nullptr : earlier.nearest(search.cell);
  if (nearest == nullptr || earlier.is_replaced(*nearest)) return nearest;
  search.is_new = true;
  return nullptr;
}

void Timeline::add_earlier_run(const PastRun& past, const CellLoader& load) {
  Predecessors earlier(axes_, past);
  for (std::size_t place = 0; place < searches_.size(); ++place) {
    const PastCell* before = find(searches_[place], earlier);
    if (before == nullptr) continue;
    Cell& cell = run_.cells[place];
    if (run_.nights.size() <= history_size_)
      cell.history.push_back({past.info.id, past.info.started, before->state, before->cause});
    Period& later = cell.periods.back();
    if (later.first_run == run_.nights.back().run && later.state == before->state &&
        later.cause == before->cause) {
      later.first_run = past.info.id;
      later.first_torch = earlier.axes().torch_version(before->torch);
    } else {
      cell.periods.push_back(period_of(*before, earlier.axes()));
    }
    if (searches_[place].is_open && before->state != State::excluded)
      take_dates(place, *before, earlier.axes(), load);
  }
  run_.nights.push_back({past.info.id, past.info.started});
}

void Timeline::take_dates(std::size_t place, const PastCell& before, const RunAxes& axes,
                          const CellLoader& load) {
  Search& search = searches_[place];
  Cell& cell = run_.cells[place];
  if (is_verdict(before.state) && !is_failure(before.state)) {
    cell.last_pass = axes.dated(before);
    search.is_open = false;
    return;
  }
  // Each cell without a verdict hands its dates to the next, so the newest has all that there are.
  if (!is_verdict(before.state) && std::exchange(search.met_no_verdict, true)) return;
  const Cell stored = load(before.id);
  std::optional<DatedResult> failure = stored.last_failure;
  if (is_failure(before.state)) {
    failure = axes.dated(before);
    failure->expected = stored.expected;
  }
  // A column that has moved to another release goes on with a failure only if the cause is the same.
  if (failure && is_failure(cell.state) && failure->cause != cell.cause_id() &&
      failure->torch != cell.torch &&
      are_other_releases(failure->torch_version, axes_.torch_version(cell.torch))) {
    search.is_open = false;
    return;
  }
  if (!is_verdict(cell.state) && !cell.last_failure) cell.last_failure = failure;
  if (failure) cell.failing_since = stored.failing_since ? stored.failing_since : failure;
  cell.last_pass = stored.last_pass;
  search.is_open = !stored.failing_since && !stored.last_pass;
}

bool Timeline::needs_earlier_runs() const { return std::ranges::any_of(searches_, &Search::is_open); }

void Timeline::follow_own_nightlies() {
  std::map<std::string, std::map<std::string, std::size_t>> series;
  for (std::size_t place = 0; place < searches_.size(); ++place) {
    const PastCell& cell = searches_[place].cell;
    const std::string night = night_of(axes_.torch_version(cell.torch));
    if (!night.empty() && is_verdict(cell.state)) series[axes_.series_of(cell)].emplace(night, place);
  }
  for (const auto& [name, nights] : series) {
    for (auto earlier = nights.begin(), later = std::next(earlier); later != nights.end();
         earlier = later++) {
      const Cell& before = run_.cells[earlier->second];
      Cell& cell = run_.cells[later->second];
      const auto is_after = [&](const std::optional<DatedResult>& one) {
        return one && night_of(one->torch_version) >= earlier->first;
      };
      if (searches_[later->second].had_dates || !cell.failing_since) continue;
      const bool is_first = cell.failing_since->run == run_.info.id;
      if (is_first ? is_after(cell.last_pass) : is_after(cell.failing_since)) continue;
      if (!is_failure(before.state)) {
        cell.failing_since = axes_.dated(searches_[later->second].cell);
        cell.last_pass = axes_.dated(searches_[earlier->second].cell);
      } else if (is_first && before.cause_id() == cell.cause_id()) {
        cell.failing_since = before.failing_since;
        cell.last_pass = before.last_pass;
      }
    }
  }
}

void Timeline::finish() {
  follow_own_nightlies();
  const BisectCommands commands(run_);
  for (std::size_t place = 0; place < run_.cells.size(); ++place)
    run_.cells[place].bisect = commands.since_last_pass(place);
}

bool is_broken(const Cell& cell) {
  return is_failure(cell.state) ? !cell.expected : cell.last_failure && !cell.last_failure->expected;
}

}  // namespace matrix
