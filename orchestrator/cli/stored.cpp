#include "cli/stored.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnose/diagnose.hpp"

namespace matrix {

Run load_for_report(const Store& store, std::int64_t id) {
  Run run = store.load(id);
  relate(run);
  return run;
}

FoundCell find_cell(const Store& store, const std::string& run, const std::string& pattern) {
  const auto newest = run.empty() ? store.newest_run_with(pattern) : std::nullopt;
  const Run loaded = load_for_report(store, newest ? *newest : store.find_run(run));
  Strings all;
  Strings fitting;
  for (const Cell& cell : loaded.cells) {
    if (cell.id == pattern) return {loaded.info, cell};
    all.push_back(cell.id);
    if (matches(pattern, cell.id)) fitting.push_back(cell.id);
  }
  if (fitting.size() == 1) return {loaded.info, *std::ranges::find(loaded.cells, fitting[0], &Cell::id)};
  if (fitting.empty())
    throw BadInput(fmt::format("there is no cell '{}'; did you mean '{}'?", pattern, nearest(pattern, all)));
  const std::size_t count = fitting.size();
  fitting.resize(std::min<std::size_t>(count, 10));
  throw BadInput(
      fmt::format("'{}' matches {} cells; name one, such as:\n  {}", pattern, count, join(fitting, "\n  ")));
}

}  // namespace matrix
