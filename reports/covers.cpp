#include "reports/covers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cover/cover.hpp"

namespace matrix {
namespace {

constexpr std::size_t columns_named = 12;

std::string listed(Strings columns) {
  const std::size_t count = columns.size();
  if (count <= columns_named) return join(columns, ", ");
  columns.resize(columns_named);
  return fmt::format("{} and {} more", join(columns, ", "), count - columns_named);
}

}  // namespace

std::vector<CoverText> describe_covers(const Run& run) {
  std::set<std::string> pythons;
  for (const Cell& cell : run.cells) pythons.insert(cell.python);
  const bool is_static = std::ranges::count(run.cells, State::links, &Cell::state) > 0;
  std::vector<CoverText> texts;
  for (const Cover& cover : find_covers(run)) {
    CoverText& text = texts.emplace_back();
    std::set<std::string> covered;
    for (const CoveringBuild& build : cover.builds) {
      covered.insert(build.columns.begin(), build.columns.end());
      text.lines.emplace_back(build.row, listed(build.columns));
    }
    if (!cover.uncovered.empty())
      text.lines.emplace_back(is_static ? "none links" : "none passes", listed(cover.uncovered));
    if (!cover.undecided.empty()) text.lines.emplace_back("no verdict", listed(cover.undecided));
    const std::size_t all = covered.size() + cover.uncovered.size() + cover.undecided.size();
    text.headline =
        fmt::format("{}{}: {} {} {} {} columns{}", cover.extension,
                    pythons.size() > 1 ? " on Python " + join(cover.pythons, ", ") : "",
                    counted(cover.builds.size(), "build"), cover.builds.size() == 1 ? "covers" : "cover",
                    covered.size() == all ? "all" : fmt::format("{} of", covered.size()), all,
                    cover.exact ? "" : " (the search was cut short, so fewer might)");
  }
  return texts;
}

}  // namespace matrix
