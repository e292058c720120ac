#include "history/stale.hpp"

#include <fmt/format.h>

#include <chrono>

#include "history/cell_matcher.hpp"

namespace matrix {
namespace {

/// Last night's build may not be there yet, and single nights are often missed.
constexpr long fresh_days = 2;

long day_number(const std::string& date) {
  using namespace std::chrono;
  const long number = std::strtol(date.c_str(), nullptr, 10);
  const year_month_day parts{year(static_cast<int>(number / 10000)), month(number / 100 % 100),
                             day(number % 100)};
  return sys_days(parts).time_since_epoch().count();
}

/// The nights of one entry, for one variant and one Python.
struct Series {
  std::string newest;  ///< The name of the newest row or column.
  std::string night;
  std::string missing;  ///< Why the entry's last night is not among them, if it is not.
};

template <class Entry, class Item, class VersionOf>
void check(const std::vector<Entry>& entries, const std::vector<Item>& items, const VersionOf& version_of,
           long today, Strings& warnings) {
  Strings following;
  for (const Entry& entry : entries) {
    if (entry.selection.night_range && entry.selection.to.empty()) following.push_back(entry.common.where);
  }
  std::map<Strings, Series> all;
  for (const Item& item : items) {
    if (!contains(following, item.where)) continue;
    const Strings nights = split_nightly_id(version_of(item)).nights;
    if (nights.empty() || (item.obstacle && item.obstacle->state != State::excluded)) continue;
    Series& series = all[{item.where, item.variant, item.python}];
    if (item.obstacle) {
      series.missing = item.obstacle->reason;
    } else if (nights[0] > series.night) {
      series = {item.name, nights[0]};
    }
  }
  for (const auto& [key, series] : all) {
    const long age = series.night.empty() ? 0 : today - day_number(series.night);
    if (age <= fresh_days && !series.night.empty()) continue;
    append_once(warnings, fmt::format("{}: stale nightly: {}", key[0],
                                      series.night.empty() ? series.missing
                                                           : fmt::format("the newest is {}, {} days old",
                                                                         series.newest, age)));
  }
}

}  // namespace

Strings stale_nightlies(const MatrixFile& matrix, const std::vector<Column>& columns,
                        const std::vector<Row>& rows, std::string_view today) {
  const long day = day_number(replace_all(std::string(today.substr(0, today.find('T'))), "-", ""));
  Strings warnings;
  check(matrix.columns, columns, [](const Column& column) { return column.version; }, day, warnings);
  check(matrix.rows, rows, [](const Row& row) { return row.ref; }, day, warnings);
  return warnings;
}

}  // namespace matrix
