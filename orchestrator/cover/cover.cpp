#include "cover/cover.hpp"

#include <algorithm>
#include <set>

#include "packages/version.hpp"

namespace matrix {
namespace {

using Cells = std::vector<const Cell*>;

/// Each of the names once, in the order of versions.
Strings in_version_order(const std::set<std::string>& names) {
  Strings sorted(names.begin(), names.end());
  std::ranges::stable_sort(sorted, version_less);
  return sorted;
}

/// Whether the cell's build serves its torch. A build that only links does so unless a fault is likely.
bool serves(const Cell& cell) { return cell.compatibility() == Compatibility::compatible; }

/// `cells` are those of one extension on one Python. `places` gives the order of rows, which settles ties.
std::optional<Cover> cover_of(const Cells& cells, const std::map<std::string, std::size_t>& places) {
  std::set<std::string> rows;
  std::set<std::string> names;
  std::set<std::string> passing;
  std::set<std::string> open;
  for (const Cell* cell : cells) {
    rows.insert(cell->extension);
    names.insert(cell->torch);
    if (serves(*cell)) passing.insert(cell->torch);
    if (!serves(*cell) && !is_failure(cell->state)) open.insert(cell->torch);
  }
  if (rows.size() < 2 || names.size() < 2 || passing.empty()) return std::nullopt;

  Cover cover;
  const Strings columns = in_version_order(names);
  std::map<std::string, std::size_t> numbers;
  for (const std::string& column : columns) {
    numbers.emplace(column, numbers.size());
    if (!passing.contains(column))
      (open.contains(column) ? cover.undecided : cover.uncovered).push_back(column);
  }
  // Shards may each have built a row: other bytes are another build.
  std::map<std::tuple<std::size_t, std::string, std::string>, std::vector<std::size_t>> builds;
  for (const Cell* cell : cells) {
    if (!serves(*cell)) continue;
    builds[{places.at(cell->extension), cell->extension, cell->binary}].push_back(numbers.at(cell->torch));
  }
  Strings labels;
  std::vector<std::vector<std::size_t>> sets;
  for (auto& [build, passes] : builds) {
    std::ranges::sort(passes);
    labels.push_back(std::get<1>(build));
    sets.push_back(std::move(passes));
  }
  SetCover fewest = fewest_sets(sets);
  cover.exact = fewest.exact;
  std::ranges::stable_sort(fewest.chosen, {}, [&](std::size_t set) { return sets[set].front(); });
  for (const std::size_t set : fewest.chosen) {
    cover.builds.push_back({labels[set]});
    for (const std::size_t column : sets[set]) cover.builds.back().columns.push_back(columns[column]);
  }
  return cover;
}

bool same_answer(const Cover& left, const Cover& right) {
  return std::tie(left.extension, left.builds, left.exact, left.uncovered, left.undecided) ==
         std::tie(right.extension, right.builds, right.exact, right.uncovered, right.undecided);
}

}  // namespace

std::vector<Cover> find_covers(const Run& run) {
  const std::vector<RowInfo>& rows = run.info.rows;
  std::map<std::string, std::size_t> places;
  for (std::size_t place = 0; place < rows.size(); ++place) places.emplace(rows[place].name, place);
  std::map<std::string, std::map<std::string, Cells>> groups;
  std::set<std::string> pythons;
  for (const Cell& cell : run.cells) {
    const auto place = places.find(cell.extension);
    if (cell.state == State::excluded || place == places.end()) continue;
    groups[rows[place->second].recipe][cell.python].push_back(&cell);
    pythons.insert(cell.python);
  }
  std::vector<Cover> covers;
  for (auto& [extension, by_python] : groups) {
    for (const std::string& python : in_version_order(pythons)) {
      std::optional<Cover> cover = cover_of(by_python[python], places);
      if (!cover) continue;
      cover->extension = extension;
      auto same =
          std::ranges::find_if(covers, [&](const Cover& other) { return same_answer(other, *cover); });
      if (same == covers.end()) same = covers.insert(same, std::move(*cover));
      same->pythons.push_back(python);
    }
  }
  return covers;
}

}  // namespace matrix
