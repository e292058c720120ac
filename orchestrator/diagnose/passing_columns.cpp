#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "diagnose/diagnose.hpp"
#include "diagnose/wording.hpp"
#include "fixes/fix.hpp"
#include "packages/version.hpp"

namespace matrix {

void add_passing_columns(Run& run) {
  // A row is another binary on another Python.
  const auto binary_of = [](const Cell& cell) {
    return fmt::format("{}\n{}\n{}", cell.extension, cell.python, cell.binary);
  };
  std::map<std::string, Strings> working;
  for (const Cell& cell : run.cells) {
    if (cell.state == State::pass || cell.state == State::links)
      working[binary_of(cell)].push_back(cell.torch);
  }
  for (auto& [binary, columns] : working) std::ranges::sort(columns, version_less);
  const bool probed = std::ranges::count(run.cells, State::links, &Cell::state) == 0;
  for (Cell& cell : run.cells) {
    if (cell.state != State::fail || !cell.cause) continue;
    const auto found = working.find(binary_of(cell));
    if (found == working.end()) continue;
    add_to_fix(*cell.cause, fmt::format("The same {} {} {}", cell.cause->between ? "package" : "binary",
                                        probed ? "passes on" : "links with", listed(found->second)));
  }
}

}  // namespace matrix
