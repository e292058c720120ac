#include "commands/export/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "packages/version.hpp"

namespace matrix {
namespace {

using Cells = std::vector<const Cell*>;

constexpr std::size_t longest_name = 120;

/// Hands out names that are one harmless part of a path, and differ even where case does not count.
class FolderNames {
 public:
  std::string take(const std::string& parent, const std::string& wish) {
    std::string name = wish.substr(0, longest_name);
    std::ranges::replace_if(name, [](char letter) { return !is_alnum_or(letter, "._-+=@~"); }, '_');
    if (name.empty() || starts_with_any(name, {".", "-", "~"})) name.insert(0, "_");
    std::string path = parent + name;
    for (int number = 2; !taken_.insert(lower(path)).second; ++number)
      path = fmt::format("{}{}-{}", parent, name, number);
    return path;
  }

 private:
  std::set<std::string> taken_{"manifest.json", "sha256sums"};
};

/// One for each Python and hash that passed somewhere. `cells` are the row's.
std::vector<ExportedBuild> builds_of(const RowInfo& row, const Cells& cells) {
  std::vector<ExportedBuild> builds;
  for (const Cell* cell : cells) {
    const auto is_its = [&](const ExportedBuild& build) {
      return build.python == cell->python && build.binary == cell->binary;
    };
    if (cell->state == State::pass && std::ranges::none_of(builds, is_its))
      builds.push_back({.row = row.name, .python = cell->python, .binary = cell->binary, .origin = row});
  }
  for (ExportedBuild& build : builds) {
    for (const Cell* cell : cells) {
      if (cell->python != build.python) continue;
      // Shards may each have built the row, and a verdict on other bytes says nothing of these.
      const bool tested = cell->binary == build.binary;
      if (tested && cell->state == State::pass) {
        build.passed.push_back(cell->torch);
        if (cell->partial) build.partial.push_back(cell->torch);
      } else {
        (tested && is_failure(cell->state) ? build.failed : build.undecided).push_back(cell->torch);
      }
    }
  }
  return builds;
}

bool has_verdict(const Cells& cells) {
  return std::ranges::any_of(cells, [](const Cell* cell) { return is_verdict(cell->state); });
}

std::string reason_to_leave(const Cells& cells, const std::vector<ExportedBuild>& builds, bool everywhere) {
  if (builds.empty() && !has_verdict(cells)) {
    const Cell& cell = *cells.front();
    return fmt::format("it has no verdict: {}{}", to_string(cell.state),
                       cell.detail.empty() ? "" : ", " + cell.detail);
  }
  if (builds.empty()) return "it passed on no column";
  if (!everywhere) return {};
  for (const Cell* cell : cells) {
    if (cell->state != State::pass)
      return fmt::format("{} on {}, Python {}", to_string(cell->state), cell->torch, cell->python);
  }
  const bool whole = std::ranges::all_of(builds, [](const auto& build) { return build.undecided.empty(); });
  return whole ? "" : "it was built more than once, and no one build ran on every column";
}

/// The rows that were installed beside a row in its cells that passed.
std::set<std::string> dependencies_of(const Cells& cells) {
  std::set<std::string> rows;
  for (const Cell* cell : cells) {
    if (cell->state == State::pass) rows.insert(cell->depends_on.begin(), cell->depends_on.end());
  }
  return rows;
}

/// The rows that `--only` chooses. An index must also serve the rows that those were tested with.
std::set<std::string> chosen_rows(const std::map<std::string, Cells>& by_row, const ExportRule& rule) {
  std::set<std::string> rows;
  for (const auto& [name, cells] : by_row) {
    if (!rule.only.empty() && !matches_any(rule.only, name)) continue;
    rows.insert(name);
    if (rule.index) rows.merge(dependencies_of(cells));
  }
  return rows;
}

void warn_of_dependencies(const std::map<std::string, Cells>& by_row, ExportManifest& manifest) {
  for (const ExportedBuild& build : manifest.builds) {
    for (const std::string& row : dependencies_of(by_row.at(build.row))) {
      if (std::ranges::count(manifest.builds, row, &ExportedBuild::row) == 0)
        append_once(manifest.warnings,
                    fmt::format("{} was tested with {}, which is not exported", build.row, row));
    }
  }
}

}  // namespace

ExportManifest select_exports(const Run& run, const ExportRule& rule) {
  std::map<std::string, Cells> by_row;
  std::set<std::string> pythons;
  for (const Cell& cell : run.cells) {
    pythons.insert(cell.python);
    if (cell.state != State::excluded) by_row[cell.extension].push_back(&cell);
  }
  Strings names;
  for (const RowInfo& row : run.info.rows) names.push_back(row.name);
  for (const std::string& pattern : rule.only) {
    if (std::ranges::any_of(names, [&](const std::string& name) { return matches(pattern, name); })) continue;
    throw BadInput(fmt::format("--only {} matches no row; did you mean '{}'?", shell_quote(pattern),
                               nearest(pattern, names)));
  }

  ExportManifest manifest{.name = run.info.name, .run = run.info.id};
  FolderNames folders;
  const std::string indexes = rule.index ? folders.take("", "index") + "/" : "";
  const std::set<std::string> chosen = chosen_rows(by_row, rule);
  for (const RowInfo& row : run.info.rows) {
    Cells& cells = by_row[row.name];
    if (cells.empty() || !chosen.contains(row.name)) continue;
    std::ranges::stable_sort(cells, version_less, &Cell::torch);
    std::ranges::stable_sort(cells, version_less, &Cell::python);
    std::vector<ExportedBuild> builds = builds_of(row, cells);
    if (std::string reason = reason_to_leave(cells, builds, rule.passed_everywhere); !reason.empty()) {
      manifest.left_out.push_back({row.name, std::move(reason)});
      if (std::ranges::count(cells, State::not_run, &Cell::state) > 0)
        append_once(manifest.warnings, "the run is not complete, and so neither is this export");
      continue;
    }
    if (row.uncommitted)
      manifest.warnings.push_back(fmt::format(
          "{} was built with uncommitted changes, so it is not commit {:.12}; commit them and run again",
          row.name, row.commit));
    const std::string folder = folders.take("", row.name);
    const bool alone = pythons.size() == 1 && builds.size() == 1;
    for (ExportedBuild& build : builds) {
      // A built row's command would build it anew, from a path of this machine.
      if (!row.built_with.empty()) build.origin.install.clear();
      build.folder = alone ? folder : folders.take(folder + "/", build.python);
      manifest.builds.push_back(std::move(build));
    }
  }
  if (!rule.index) warn_of_dependencies(by_row, manifest);
  for (const ColumnInfo& column : run.info.columns) {
    if (rule.index && std::ranges::any_of(manifest.builds, [&](const ExportedBuild& build) {
          return contains(build.passed, column.name);
        }))
      manifest.indexes.push_back({column.name, folders.take(indexes, column.name)});
  }
  return manifest;
}

}  // namespace matrix
