#include "history/bisect_commands.hpp"

#include <array>

namespace matrix {
namespace {

/// Names a built row as `--extension` takes it. A row that ran on the torch which built it loses its
/// "~torch", so that it is built anew at each step.
std::string unbound(const std::string& row, const std::string& torch) {
  const std::string builder = "~" + torch;
  return row.ends_with(builder) ? row.substr(0, row.size() - builder.size()) : row;
}

}  // namespace

BisectCommands::BisectCommands(const Run& run) : run_(run) {
  for (const RowInfo& row : run.info.rows) {
    if (row.uncommitted) uncommitted_.insert(row.name);
    if (!row.built_with.empty()) built_.insert(row.name);
  }
  StringMap variants;
  for (const ColumnInfo& column : run.info.columns) variants[column.name] = column.variant;
  std::map<std::array<std::string, 3>, std::string> last_pass;
  for (std::size_t place = 0; place < run.cells.size(); ++place) {
    const Cell& cell = run.cells[place];
    const std::string variant = lookup(variants, cell.torch);
    const std::array line{searched_row(cell), cell.python, variant};
    if (cell.state == State::pass) {
      last_pass[line] = last_pass[{cell.extension, cell.python, variant}] = cell.torch;
    } else if (const auto found = last_pass.find(line); found != last_pass.end()) {
      passes_on_[place] = found->second;
    }
  }
}

std::string BisectCommands::searched_row(const Cell& cell) const {
  return built_.contains(cell.extension) ? unbound(cell.extension, cell.torch) : cell.extension;
}

Strings BisectCommands::of(std::size_t place, const Change& change) const {
  constexpr std::size_t digits = 12;
  const Cell& cell = run_.cells[place];
  if (run_.info.file.empty() || !is_failure(cell.state)) return {};
  Strings commands;
  const auto add = [&](const std::string& row, const Strings& ends) {
    Strings words{"matrix", "bisect", run_.info.file, "--extension", row, "--python", cell.python};
    append(words, ends);
    commands.push_back(shell_command(words));
  };
  const std::string row = searched_row(cell);
  if (change.change == "new") {
    if (const auto good = passes_on_.find(place); good != passes_on_.end())
      add(row, {"--good", good->second, "--bad", cell.torch});
    return commands;
  }
  if (!change.before) return {};
  const CellSnapshot& before = *change.before;
  // If the earlier cell failed for another cause, it cannot serve as the good end.
  if (is_failure(before.cell.state) && before.cell.cause != change.cause_id()) return {};
  const std::string& commit = change.latest().commit;
  if (!before.commit.empty() && !commit.empty() && before.commit != commit &&
      !uncommitted_.contains(cell.extension)) {
    add(cell.extension, {"--torch", cell.torch, "--good", before.commit.substr(0, digits), "--bad",
                         commit.substr(0, digits)});
  }
  if (before.cell.torch != cell.torch &&
      (before.cell.extension == row || unbound(before.cell.extension, before.cell.torch) == row))
    add(row, {"--good", before.cell.torch, "--bad", cell.torch});
  return commands;
}

}  // namespace matrix
