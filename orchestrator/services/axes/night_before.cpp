#include "services/axes/night_before.hpp"

#include <fmt/chrono.h>

#include <algorithm>

#include "system/git/ancestry.hpp"
#include "system/git/repository.hpp"

namespace matrix {
namespace {

constexpr std::time_t day = 86'400;

git::Commit commit_of(const Row& row, Mirrors& mirrors) {
  if (row.kind == RowKind::commit) {
    const std::string id = mirrors.pin(row.source, row.ref);
    return git::read_commit(mirrors.mirror_with(row.source, id), id);
  }
  const std::string head = row.kind == RowKind::tree ? git::head_of(row.source) : std::string();
  if (head.empty())
    throw BadInput(
        fmt::format("{}: '{}' needs a commit, and {} has none", row.where, night_before, row.name));
  return git::read_commit(row.source, head);
}

}  // namespace

ColumnEntry nightly_pattern(const MatrixFile& matrix) {
  auto found = std::ranges::find_if(matrix.columns, &ColumnEntry::on_demand);
  if (found == matrix.columns.end())
    found = std::ranges::find_if(matrix.columns, [](const auto& entry) { return entry.selection.nightly(); });
  return found != matrix.columns.end() ? *found : ColumnEntry();
}

std::vector<Column> nights_before(const Row& row, ColumnEntry pattern, const Lookups& lookups) {
  pattern.id.clear();
  pattern.on_demand = false;
  pattern.pythons = {row.python};
  pattern.common.where = row.where;
  pattern.common.brought_in = true;
  try {
    const std::tm eve = fmt::gmtime(commit_of(row, lookups.mirrors).time - day);
    pattern.selection = {.night_range = true, .to = fmt::format("{:%Y%m%d}", eve), .latest = 1};
  } catch (...) {
    Column unknown = pattern.common;
    unknown.name = fmt::format("{}-{}", night_before, replace_all(row.name, "/", "-"));
    unknown.python = row.python;
    unknown.obstacle = current_obstacle();
    return {unknown};
  }
  // Each variant has gaps of its own.
  std::vector<Column> columns;
  for (const std::string& variant : pattern.variants.empty() ? Strings{""} : Strings(pattern.variants)) {
    pattern.variants = variant.empty() ? Strings() : Strings{variant};
    std::ranges::move(columns_of(pattern, lookups), std::back_inserter(columns));
  }
  return columns;
}

}  // namespace matrix
