#include "history/bisect_commands.hpp"

#include <algorithm>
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

std::string BisectCommands::command(const Cell& cell, const std::string& row, const Strings& ends) const {
  Strings words{"matrix", "bisect", run_.info.file, "--extension", row, "--python", cell.python};
  append(words, ends);
  return shell_command(words);
}

Strings BisectCommands::between(std::size_t place, const std::optional<DatedResult>& good,
                                const DatedResult& bad) const {
  constexpr std::size_t digits = 12;
  const Cell& cell = run_.cells[place];
  if (run_.info.file.empty() || !is_failure(cell.state)) return {};
  const std::string row = searched_row(cell);
  if (!good) {
    const auto column = passes_on_.find(place);
    if (column == passes_on_.end()) return {};
    return {command(cell, row, {"--good", column->second, "--bad", cell.torch})};
  }
  Strings commands;
  if (!good->commit.empty() && !bad.commit.empty() && good->commit != bad.commit &&
      !uncommitted_.contains(cell.extension)) {
    commands.push_back(command(cell, cell.extension,
                               {"--torch", cell.torch, "--good", good->commit.substr(0, digits), "--bad",
                                bad.commit.substr(0, digits)}));
  }
  if (good->torch_version != bad.torch_version &&
      (good->extension == row || unbound(good->extension, good->torch) == row))
    commands.push_back(command(cell, row, {"--good", good->torch_version, "--bad", bad.torch_version}));
  return commands;
}

Strings BisectCommands::of(std::size_t place, const Change& change) const {
  const auto end_at = [](const CellSnapshot& one) {
    return DatedResult{.torch = one.cell.torch,
                       .torch_version = one.cell.torch,
                       .extension = one.cell.extension,
                       .commit = one.commit};
  };
  if (change.change == "new") return between(place, std::nullopt, {});
  if (!change.before) return {};
  // If the earlier cell failed for another cause, it cannot serve as the good end.
  if (is_failure(change.before->cell.state) && change.before->cell.cause != change.cause_id()) return {};
  return between(place, end_at(*change.before), end_at(change.latest()));
}

Strings BisectCommands::since_last_pass(std::size_t place) const {
  const Cell& cell = run_.cells[place];
  if (!cell.failing_since) return {};
  DatedResult bad = *cell.failing_since;
  // A failure that began in an edited tree lies before the commit that fails now.
  const auto row = std::ranges::find(run_.info.rows, cell.extension, &RowInfo::name);
  if (bad.commit.empty() && row != run_.info.rows.end()) bad.commit = row->commit;
  return between(place, cell.last_pass, bad);
}

}  // namespace matrix
