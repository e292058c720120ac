#include "reports/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace matrix {
namespace {

/// Sorts cells into topics and remarks, which keep the order in which they were first met.
class Topics {
 public:
  void add(CauseId id, const std::string& text, const Cell& cell, const Cause* cause) {
    add(to_string(id), traits_of(id).meaning, text, cell, cause);
  }

  void add(const std::string& id, std::string_view meaning, const std::string& text, const Cell& cell,
           const Cause* cause = nullptr) {
    const auto [place, new_topic] = topic_places_.emplace(id, topics_.size());
    if (new_topic) topics_.push_back({.id = id, .meaning = meaning, .state = cell.state});
    Topic& topic = topics_[place->second];
    const auto [remark, new_remark] = remark_places_.try_emplace({place->second, text}, topic.remarks.size());
    if (new_remark) topic.remarks.push_back({text, cause});
    std::vector<const Cell*>& cells = topic.remarks[remark->second].cells;
    if (cells.empty() || cells.back() != &cell) cells.push_back(&cell);
    // A cell may have the same warning for several of its libraries.
    if (std::exchange(last_cells_[id], &cell) == &cell) return;
    ++topic.cells;
    if (cell.expected && cause == (cell.cause ? &*cell.cause : nullptr)) ++topic.expected;
  }

  std::vector<Topic> take() { return std::move(topics_); }

 private:
  std::vector<Topic> topics_;
  std::unordered_map<std::string, std::size_t> topic_places_;
  std::map<std::pair<std::size_t, std::string>, std::size_t> remark_places_;
  std::unordered_map<std::string, const Cell*> last_cells_;
};

const Cell& cell_at(const Cell* cell) { return *cell; }

bool lacks_verdict(const Cell& cell) { return !is_verdict(cell.state) && cell.state != State::excluded; }

bool is_alarming(const Cell& cell) { return cell.unexpected || (is_failure(cell.state) && !cell.expected); }

/// Lower for a cell that needs a look sooner.
int urgency(const Cell* cell) {
  if (is_alarming(*cell)) return cell->change == "regressed" ? 0 : 1;
  if (cell->state == State::error) return 2;
  if (is_failure(cell->state)) return 3;
  if (!cell->warnings.empty()) return 4;
  if (lacks_verdict(*cell)) return 5;
  return cell->state == State::excluded ? 7 : 6;
}

void gather_topics(const std::vector<const Cell*>& cells, ReportSummary& summary) {
  Topics causes;
  Topics unexpected_passes;
  Topics warnings;
  Topics without_verdict;
  for (const Cell* cell : cells) {
    if (is_failure(cell->state)) {
      causes.add(counted_cause(*cell), failure_text(*cell), *cell, cell->cause ? &*cell->cause : nullptr);
    } else if (lacks_verdict(*cell)) {
      without_verdict.add(std::string(to_string(cell->state)), state_meaning(cell->state), cell->detail,
                          *cell);
    } else if (cell->unexpected) {
      unexpected_passes.add("unexpected " + std::string(to_string(cell->state)), "",
                            cell->reason.empty() ? "Expected to fail." : "Expected to fail: " + cell->reason,
                            *cell);
    }
    for (const Cause& warning : cell->warnings) warnings.add(warning.id, warning.summary, *cell, &warning);
  }
  summary.causes = causes.take();
  summary.unexpected_passes = unexpected_passes.take();
  summary.warnings = warnings.take();
  summary.without_verdict = without_verdict.take();
}

std::string verdict(const std::vector<const Cell*>& cells) {
  const auto count = [&](auto test) {
    return static_cast<std::size_t>(std::ranges::count_if(cells, test, cell_at));
  };
  const std::size_t total = count([](const Cell& cell) { return cell.state != State::excluded; });
  const std::size_t passes = count([](const Cell& cell) { return cell.state == State::pass; });
  const std::size_t links = count([](const Cell& cell) { return cell.state == State::links; });
  const std::size_t failures = count([](const Cell& cell) { return is_failure(cell.state); });
  const std::size_t expected =
      count([](const Cell& cell) { return is_failure(cell.state) && cell.expected; });
  const std::size_t unexpected_passes =
      count([](const Cell& cell) { return !is_failure(cell.state) && cell.unexpected; });
  const std::size_t without_verdict = count(lacks_verdict);
  if (total == 0) return "There are no cells to run.";

  Strings parts;
  const auto say = [&](std::size_t number, std::string_view one, std::string_view many,
                       const std::string& how) {
    if (number == 0) return;
    std::string subject = std::to_string(number);
    if (parts.empty()) {
      subject = number < total ? fmt::format("{} of {} cells", number, total)
                : total == 1   ? "The one cell"
                : total == 2   ? "Both cells"
                               : fmt::format("All {} cells", total);
    }
    parts.push_back(fmt::format("{} {}{}", subject, number == 1 ? one : many, how));
  };
  const std::string despite =
      unexpected_passes > 0 ? fmt::format(" ({} unexpectedly)", unexpected_passes) : "";
  say(passes, "passes", "pass", despite);
  say(links, "links", "link", passes == 0 ? despite : "");
  say(expected, "fails", "fail", " as expected");
  say(failures - expected, "fails", "fail", expected > 0 ? " unexpectedly" : "");
  say(without_verdict, "has", "have", " no verdict");
  const std::string last = parts.back();
  parts.pop_back();
  return (parts.empty() ? last : join(parts, ", ") + " and " + last) + ".";
}

Strings caption(const RunInfo& info, const ReportGrid& grid) {
  Strings parts;
  if (info.id != 0) parts.push_back(fmt::format("run {}", info.id));
  if (!info.started.empty()) parts.push_back(time_text(info.started));
  if (info.id != 0) parts.push_back(info.finished.empty() ? "not finished" : duration_text(info.seconds));
  if (!grid.several_pythons && !grid.columns.empty() && !grid.columns[0].python.empty()) {
    parts.push_back("Python " + grid.columns[0].python);
  }
  return parts;
}

}  // namespace

std::string ReportSummary::signs(const Cell& cell) const {
  std::string text;
  for (const auto& [mark, count] : marks) {
    if (mark->applies(cell)) text += mark->sign;
  }
  return text;
}

ReportSummary summarize(const Run& run, const ReportGrid& grid) {
  ReportSummary summary{.verdict = verdict(grid.cells), .caption = caption(run.info, grid)};
  summary.nothing_ran = run.info.id == 0 && std::ranges::all_of(run.cells, [](const Cell& cell) {
                          return cell.probes.empty() && cell.state != State::pass;
                        });
  if (summary.nothing_ran) summary.caption.emplace_back("nothing was run");
  if (std::ranges::any_of(run.cells, lacks_verdict)) summary.outcome = RunOutcome::incomplete;
  if (std::ranges::any_of(grid.cells, is_alarming, cell_at)) summary.outcome = RunOutcome::unexpected;

  for (const State state : all_states) {
    if (const auto count = std::ranges::count(grid.cells, state, &Cell::state))
      summary.states.emplace_back(state, count);
  }
  for (const Mark& mark : all_marks()) {
    const auto count = std::ranges::count_if(grid.cells, mark.applies, cell_at);
    if (count == 0) continue;
    if (count == std::ssize(grid.cells) && (mark.id == "cached" || mark.id == "new")) {
      summary.caption.push_back(fmt::format("all {}", mark.id));
    } else {
      summary.marks.emplace_back(&mark, count);
    }
  }

  std::vector<const Cell*> cells = grid.cells;
  std::ranges::stable_sort(cells, {}, urgency);
  gather_topics(cells, summary);
  if (!cells.empty() && cells[0]->state != State::excluded) summary.next = cells[0];
  return summary;
}

std::string cell_count_text(const Topic& topic) {
  std::string text = counted(topic.cells, "cell");
  if (topic.expected == 0) return text;
  return text + (topic.expected == topic.cells ? ", expected" : fmt::format(", {} expected", topic.expected));
}

std::string other_cells(const Remark& remark) { return other_cells(remark.cells); }

Strings leading_evidence(const Remark& remark) {
  constexpr std::size_t enough = 4;
  Strings facts;
  if (remark.cause == nullptr) return facts;
  for (const std::string& fact : remark.cause->evidence | std::views::take(2 * enough)) {
    if (facts.size() >= enough && !facts.back().ends_with(':')) break;
    if (fact != remark.text) facts.push_back(fact);
  }
  return facts;
}

std::string cells_beyond(const Topic& topic, std::size_t shown) {
  std::unordered_set<const Cell*> named;
  for (const Remark& remark : topic.remarks | std::views::take(shown))
    named.insert(remark.cells.begin(), remark.cells.end());
  const std::size_t rest = topic.cells - named.size();
  return rest > 0 ? "and " + counted(rest, "more cell") + " with other details" : "";
}

}  // namespace matrix
