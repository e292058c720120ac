#include "history/predecessors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "packages/version.hpp"

namespace matrix {

RunAxes::RunAxes(const RunInfo& info) : info_(info) {
  for (const RowInfo& row : info.rows) rows_[row.name] = &row;
  for (const ColumnInfo& column : info.columns) columns_[column.name] = &column;
}

const ColumnInfo& RunAxes::column(const std::string& name) const {
  static const ColumnInfo none;
  const auto found = columns_.find(name);
  return found == columns_.end() ? none : *found->second;
}

std::string RunAxes::torch_version(const std::string& name) const {
  const ColumnInfo& known = column(name);
  if (known.version.empty()) return name;
  return known.variant.empty() ? known.version : known.version + "+" + known.variant;
}

std::string RunAxes::series_of(const PastCell& cell) const {
  std::string row = cell.extension;
  // A built row is named after the column that built it.
  if (const auto found = rows_.find(row); found != rows_.end() && !found->second->built_with.empty()) {
    const std::string& builder = found->second->built_with;
    row = replace_all(row, "~" + builder, builder == cell.torch ? "~" : "~" + torch_version(builder));
  }
  const bool is_nightly = !split_nightly_id(torch_version(cell.torch)).nights.empty();
  return fmt::format("{}\n{}\n{}\n{}", split_nightly_id(row).name, file_name(cell.id),
                     column(cell.torch).variant, is_nightly);
}

DatedResult RunAxes::dated(const PastCell& cell) const {
  const auto row = rows_.find(cell.extension);
  return {.run = info_.id,
          .torch = cell.torch,
          .date = info_.started,
          .torch_version = torch_version(cell.torch),
          .torch_commit = column(cell.torch).commit,
          .extension = cell.extension,
          // The verdict on an edited tree says nothing of its commit.
          .commit = row == rows_.end() || row->second->uncommitted ? "" : row->second->commit,
          .cause = cell.cause};
}

Predecessors::Predecessors(const RunAxes& now, const PastRun& past)
    : now_(now), past_(past), axes_(past.info), matcher_(matcher_of(past.cells)) {}

const PastCell* Predecessors::by_id(const std::string& id) {
  const auto place = matcher_.find(id);
  if (!place) return nullptr;
  const PastCell& found = past_.cells[*place];
  if (found.id == id) return &found;
  const NightlyId theirs = split_nightly_id(found.id);
  return theirs.is_unlisted() || theirs.nights <= split_nightly_id(id).nights ? &found : nullptr;
}

const PastCell* Predecessors::nearest(const PastCell& cell) {
  if (!by_series_) {
    by_series_.emplace();
    for (const PastCell& one : past_.cells) {
      if (!axes_.column(one.torch).version.empty()) by_series_->emplace(axes_.series_of(one), &one);
    }
  }
  const auto version_of = [&](const PastCell* one) { return axes_.column(one->torch).version; };
  // A column has no version if the index could not be asked for the newest.
  const std::string& limit = now_.column(cell.torch).version;
  std::vector<const PastCell*> best;
  const auto [first, end] = by_series_->equal_range(now_.series_of(cell));
  for (auto entry = first; entry != end; ++entry) {
    const std::string version = version_of(entry->second);
    if (!limit.empty() && version_less(limit, version)) continue;
    if (!best.empty() && version_less(version_of(best[0]), version)) best.clear();
    if (best.empty() || version == version_of(best[0])) best.push_back(entry->second);
  }
  if (best.size() > 1) std::erase_if(best, [&](const PastCell* one) { return !is_replaced(*one); });
  return best.size() == 1 ? best[0] : nullptr;
}

bool Predecessors::is_replaced(const PastCell& earlier) const {
  // A part of a matrix says nothing of the rest.
  return now_.info().only == past_.info.only && !now_.has_column(earlier.torch);
}

}  // namespace matrix
