#include "history/line_up.hpp"

#include <algorithm>

#include "history/comparison.hpp"
#include "history/expectations.hpp"
#include "packages/requirement.hpp"
#include "packages/version.hpp"

namespace matrix {
namespace {

/// Gives each earlier name the present name that stands in its place: itself if it is still there, and
/// otherwise the next new name of the same kind.
StringMap successors(const Strings& before, const Strings& now, std::string (*kind_of)(const std::string&)) {
  Strings added = now;
  std::erase_if(added, [&](const std::string& name) { return contains(before, name); });
  StringMap found;
  for (const std::string& name : before) {
    const auto next = std::ranges::find(added, kind_of(name), kind_of);
    if (contains(now, name) || next == added.end()) continue;
    found[name] = *next;
    added.erase(next);
  }
  return found;
}

Strings names_in(const Run& run, std::string Cell::* field) {
  Strings names;
  for (const Cell& cell : run.cells) append_once(names, cell.*field);
  return names;
}

/// A row's package without its version. A path stands for itself.
std::string package_of_row(const std::string& row) {
  const std::size_t end = row.find_first_of("=<>!~@ [");
  return end == std::string::npos ? row : normal_name(row.substr(0, end));
}

std::string any_kind(const std::string& /*name*/) { return {}; }
std::string variant_of_torch(const std::string& torch) { return local_version(torch); }

/// Renames one side of each cell to the name that stands in its place in `run`.
void rename_side(Run& baseline, const Run& run, std::string Cell::* field,
                 std::string (*kind_of)(const std::string&)) {
  const StringMap next = successors(names_in(baseline, field), names_in(run, field), kind_of);
  for (Cell& cell : baseline.cells) {
    cell.*field = lookup(next, cell.*field, cell.*field);
    cell.id = Cell::of(cell.extension, cell.torch, cell.python).id;
  }
}

}  // namespace

int mark_changes_since(const Run& baseline, Run& run) {
  Run before = baseline;
  rename_side(before, run, &Cell::extension, package_of_row);
  rename_side(before, run, &Cell::torch, variant_of_torch);
  rename_side(before, run, &Cell::torch, any_kind);
  rename_side(before, run, &Cell::python, any_kind);
  Comparison comparison(run);
  comparison.add_earlier_run(as_past(before));
  for (std::size_t place = 0; place < run.cells.size(); ++place) {
    Cell& cell = run.cells[place];
    cell.change = comparison.mark(place);
    if (!cell.unexpected || !cell.change.empty()) continue;
    cell.unexpected = false;
    cell.expected = true;
    cell.reason = "it fails in the baseline too";
  }
  return exit_status(run.cells);
}

}  // namespace matrix
