#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "reports/history.hpp"
#include "reports/printable.hpp"
#include "reports/terminal/breaks_report.hpp"
#include "reports/terminal/screen.hpp"
#include "reports/words.hpp"

namespace matrix {
namespace {

constexpr std::size_t cells_shown = 8;
constexpr std::size_t steps_shown = 4;
constexpr std::size_t commit_digits = 12;
constexpr std::size_t longest_text = 600;

std::string run_name(const RunInfo& info) {
  Strings about = run_qualifiers(info);
  about.insert(about.begin(), time_text(info.started));
  if (info.finished.empty()) about.emplace_back("not finished");
  return fmt::format("run {} ({})", info.id, join(about, ", "));
}

std::vector<Break> lasting_breaks(const Diff& diff) {
  std::vector<const Cell*> cells;
  cells.reserve(diff.still_failing.size());
  for (const Cell& cell : diff.still_failing) cells.push_back(&cell);
  return breaks_of_run(diff.after, cells);
}

std::string changes_text(const Diff& diff) {
  Strings counts;
  for (const std::string_view kind : change_kinds) {
    if (const auto count = std::ranges::count(diff.changes, kind, &Change::change))
      counts.push_back(fmt::format("{} {}", count, kind));
  }
  if (counts.empty()) return fmt::format("No change in {}.", counted(diff.unchanged, "cell"));
  return fmt::format("{}; {} unchanged.", join(counts, ", "), diff.unchanged);
}

/// A failure that lasts comes first, so that no reader takes "No change" for good news.
std::string headline(const Diff& diff) {
  const std::vector<Break> breaks = lasting_breaks(diff);
  if (breaks.empty()) return changes_text(diff);
  return fmt::format("{}. {}", lasting_failures(breaks),
                     diff.changes.empty() ? "Nothing else is new." : changes_text(diff));
}

std::string outcome(const PastCell& cell) {
  return cell.state == State::fail && cell.cause ? to_string(cell.cause) : std::string(to_string(cell.state));
}

/// What is different about the inputs of the two sides.
Strings steps_between(const CellSnapshot& before, const CellSnapshot& after) {
  Strings steps;
  const auto add = [&](std::string_view what, const std::string& from, const std::string& to,
                       const std::string& from_commit, const std::string& to_commit) {
    const bool moved = !from_commit.empty() && !to_commit.empty() && from_commit != to_commit;
    if (from == to && !moved) return;
    steps.push_back(fmt::format("{} {}{}", what, from, from == to ? "" : " → " + to));
    if (moved) {
      steps.back() += fmt::format(", commits {}..{}", from_commit.substr(0, commit_digits),
                                  to_commit.substr(0, commit_digits));
    }
  };
  add("torch", before.cell.torch, after.cell.torch, before.torch_commit, after.torch_commit);
  // A build is named after its torch, whose step has been told.
  const bool same_source = !after.commit.empty() && before.commit == after.commit;
  if (!same_source)
    add("extension", before.cell.extension, after.cell.extension, before.commit, after.commit);
  return steps;
}

void write_cell(Screen& screen, const Change& change) {
  std::string course = outcome(change.latest().cell);
  if (change.before && change.after) course.insert(0, outcome(change.before->cell) + " → ");
  if (change.cause && !change.unexpected) course += ", expected";
  if (!change.cause && change.unexpected) course += ", unexpected";
  screen.line(2, {{change.latest().cell.id, TextStyle::cyan}, {"  " + course, TextStyle::faint}});
  if (const Strings& lost = change.no_longer_run; !lost.empty()) {
    screen.paragraph(4, {shortened(printable_line(join(lost, ", ")), longest_text)},
                     {counted(lost.size(), "test") + " no longer run: ", TextStyle::bold});
  }
  if (change.new_failures.empty()) return;
  screen.paragraph(4, {shortened(printable_line(join(change.new_failures, "; ")), longest_text)},
                   {"new: ", TextStyle::bold});
}

/// Changes of one kind and one cause.
void write_group(Screen& screen, std::span<const Change> group) {
  const Change& first = group.front();
  const bool alarming = std::ranges::any_of(group, &Change::unexpected);
  const std::string cause = to_string(first.cause_id());
  screen.gap();
  screen.line(0, {{cause.empty() ? first.change
                                 : fmt::format("{}: {}{}", first.change, first.cause ? "" : "was ", cause),
                   alarming                  ? TextStyle::bold_red
                   : first.change == "fixed" ? TextStyle::green
                                             : TextStyle::bold},
                  {"  " + counted(group.size(), "cell")}});
  for (const Change& change : group.first(std::min(group.size(), cells_shown))) write_cell(screen, change);
  if (group.size() > cells_shown)
    screen.paragraph(2, {"and " + counted(group.size() - cells_shown, "more cell"), TextStyle::faint});

  Strings steps;
  for (const Change& change : group) {
    if (!change.before || !change.after || steps.size() > steps_shown) continue;
    for (const std::string& step : steps_between(*change.before, *change.after)) {
      if (!contains(steps, step)) steps.push_back(step);
    }
  }
  if (steps.size() > steps_shown) {
    steps.resize(steps_shown);
    steps.emplace_back("more, which --json lists");
  }
  for (const std::string& step : steps) screen.paragraph(4, {step}, {"with: ", TextStyle::bold});
  if (!first.cause) return;
  screen.paragraph(4, {shortened(printable_line(first.cause->summary), longest_text)},
                   {"why: ", TextStyle::bold});
  screen.paragraph(4, {shortened(printable_line(first.cause->fix), longest_text)},
                   {"fix: ", TextStyle::bold});
  const auto searchable = std::ranges::find_if(group, [](const Change& one) { return !one.bisect.empty(); });
  if (searchable == group.end()) return;
  screen.paragraph(
      4, {searchable->bisect.size() > 1 ? "To find where it began, in the extension or else in torch:"
                                        : "To find where it began:"});
  for (const std::string& command : searchable->bisect) screen.whole(6, command);
}

void write_changes(Screen& screen, const Diff& diff) {
  screen.paragraph(
      0, {fmt::format("from {} to {}", run_name(diff.before), run_name(diff.after)), TextStyle::faint});
  for (auto start = diff.changes.begin(); start != diff.changes.end();) {
    const auto end = std::find_if(start, diff.changes.end(), [&](const Change& other) {
      return other.change != start->change || other.cause_id() != start->cause_id();
    });
    write_group(screen, {start, end});
    start = end;
  }
}

}  // namespace

std::string diff_report(const Diff& diff, const Terminal& terminal, bool after_run) {
  Screen screen(terminal);
  screen.paragraph(0, {headline(diff),
                       std::ranges::any_of(diff.changes, &Change::unexpected) || !diff.still_failing.empty()
                           ? TextStyle::bold_red
                           : TextStyle::bold});
  write_changes(screen, diff);
  if (!after_run) write_breaks(screen, diff.after, lasting_breaks(diff));
  return screen.take();
}

std::string diff_markdown(const Diff& diff) {
  Screen screen({.width = 110});
  write_changes(screen, diff);
  write_breaks(screen, diff.after, lasting_breaks(diff));
  // Nothing can end an indented block from inside.
  std::string text = fmt::format("## Changes\n\n**{}**\n\n", headline(diff));
  for (const std::string& line : lines(screen.take())) text += line.empty() ? "\n" : "    " + line + "\n";
  return text + "\n";
}

std::string runs_report(const std::vector<RunSummary>& runs, const Terminal& terminal) {
  std::size_t id_width = 0;
  std::size_t name_width = 0;
  for (const RunSummary& run : runs) {
    id_width = std::max(id_width, std::to_string(run.info.id).size());
    name_width = std::max(name_width, display_width(printable_line(run.info.name)));
  }
  Screen screen(terminal);
  for (const auto& [info, states] : runs) {
    const std::string name = printable_line(info.name);
    std::vector<Span> line{{fmt::format("{:>{}}  {}  {}{}", info.id, id_width, time_text(info.started), name,
                                        std::string(name_width - display_width(name), ' '))}};
    for (const auto& [state, count] : states)
      line.push_back({fmt::format("  {} {} {}", shape(state), count, to_string(state)), style_of(state)});
    Strings about = run_qualifiers(info);
    about.push_back(info.finished.empty() ? "not finished" : duration_text(info.seconds));
    line.push_back({fmt::format("  ({})", join(about, ", ")), TextStyle::faint});
    screen.line(0, line);
  }
  return screen.take();
}

}  // namespace matrix
