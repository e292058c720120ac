#include "reports/page/nights.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "history/timeline.hpp"
#include "reports/words.hpp"

namespace matrix::page {
namespace {

/// Beyond this many rows, cells whose result never changed are only counted.
constexpr std::size_t steady_rows = 200;

std::string day_of_run(const RunDate& night) { return night.date.substr(0, night.date.find('T')); }

/// "Jan 2027", which still names the month where only its start has room.
std::string month_of_run(const RunDate& night) {
  constexpr std::string_view months = "JanFebMarAprMayJunJulAugSepOctNovDec";
  const auto month = static_cast<std::size_t>(std::clamp(number_after(night.date, "-"), 1, 12));
  return fmt::format("{} {}", months.substr(3 * (month - 1), 3), night.date.substr(0, 4));
}

/// Nightly runs are headed by month and day. Where a day has several runs, they are headed by day and number.
Data night_headings(const std::vector<RunDate>& nights) {
  const bool is_daily = std::ranges::adjacent_find(nights, {}, day_of_run) == nights.end();
  const auto group_of = is_daily ? month_of_run : day_of_run;
  List groups;
  List each;
  std::size_t span = 0;
  for (std::size_t place = 0; place < nights.size(); ++place) {
    const RunDate& night = nights[place];
    const std::string day = day_of_run(night);
    each.emplace_back(
        Object{{"label", text(is_daily ? day.substr(day.rfind('-') + 1) : std::to_string(night.run))},
               {"hint", text(fmt::format("run {}, {}", night.run, time_text(night.date)))}});
    ++span;
    if (span < widest_span && place + 1 < nights.size() && group_of(nights[place + 1]) == group_of(night))
      continue;
    groups.emplace_back(Object{{"label", text(group_of(night))}, {"span", number(span)}});
    span = 0;
  }
  return Object{{"groups", groups}, {"each", each}, {"unit", is_daily ? "day" : "run"}};
}

Object period_data(const Period& period, const RunDate& first, const RunDate& last) {
  const auto range = [](const std::string& from, const std::string& to) {
    return from == to ? from : fmt::format("{} to {}", from, to);
  };
  const std::string word = period.state == State::fail ? cause_word(period.cause.value_or(CauseId::unknown))
                                                       : std::string(to_string(period.state));
  return {
      {"state", text(to_string(period.state))},
      {"shape", text(shape(period.state))},
      {"word", text(word)},
      {"hint", text(fmt::format("{}: {}, run {}, torch {}", word, range(day_of_run(first), day_of_run(last)),
                                range(std::to_string(first.run), std::to_string(last.run)),
                                range(period.first_torch, period.last_torch)))}};
}

List periods_of(const Cell& cell, const std::vector<RunDate>& nights) {
  const auto place_of = [&](std::int64_t run) {
    return static_cast<std::size_t>(std::ranges::lower_bound(nights, run, std::greater(), &RunDate::run) -
                                    nights.begin());
  };
  List boxes;
  std::size_t next = 0;
  const auto fill_to = [&](std::size_t end, Object box) {
    for (; next < end; next += std::min(end - next, widest_span)) {
      box["span"] = number(std::min(end - next, widest_span));
      box["wide"] = end - next > 2;
      boxes.emplace_back(box);
    }
  };
  for (const Period& period : cell.periods) {
    const std::size_t last = place_of(period.last_run);
    const std::size_t first = place_of(period.first_run);
    if (first >= nights.size() || last > first) continue;
    fill_to(last, {{"state", false}});
    fill_to(first + 1, period_data(period, nights[first], nights[last]));
  }
  fill_to(nights.size(), {{"state", false}});
  return boxes;
}

}  // namespace

Data nights_table(const Run& run, const ReportGrid& grid) {
  if (run.nights.size() < 2) return {false};
  std::vector<const Cell*> cells;
  std::ranges::copy_if(grid.cells, std::back_inserter(cells), [](const Cell* cell) {
    return cell->state != State::excluded || cell->periods.size() > 1;
  });
  const auto rank = [](const Cell* cell) { return is_broken(*cell) ? 0 : cell->periods.size() > 1 ? 1 : 2; };
  std::ranges::stable_sort(cells, {}, rank);
  List rows;
  for (const Cell* cell : cells) {
    if (rows.size() >= steady_rows && rank(cell) == 2) break;
    rows.emplace_back(
        Object{{"id", text(cell->id)},
               {"link", link(*cell)},
               {"extension", text(cell->extension)},
               {"torch", text(grid.several_pythons ? cell->torch + "/" + cell->python : cell->torch)},
               {"periods", periods_of(*cell, run.nights)}});
  }
  const std::size_t rest = cells.size() - rows.size();
  return Object{{"count", number(run.nights.size())},
                {"headings", night_headings(run.nights)},
                {"rows", rows},
                {"rest", text(rest == 0 ? "" : counted(rest, "more cell") + " never changed.")}};
}

}  // namespace matrix::page
