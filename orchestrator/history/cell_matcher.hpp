#pragma once

#include <optional>

#include "text/text.hpp"

namespace matrix {

/// A cell's id split into the part that stays the same from night to night and the dates of its nightlies.
struct NightlyId {
  std::string name;  ///< The id with a placeholder for each nightly version.
  Strings nights;    ///< The dates of those versions, in order. Empty if the id names no nightly.

  /// Whether the id stands for nightlies that the index could not list.
  bool is_unlisted() const;
};

NightlyId split_nightly_id(std::string_view id);

/// Finds, among the cells of one run, the counterpart of a cell of another run. The texts that `ids` point to
/// must outlive the matcher.
class CellMatcher {
 public:
  explicit CellMatcher(std::vector<std::string_view> ids);

  /// Returns the index of `id`. If that id is absent, returns the same cell on nightlies that could not be
  /// listed, or on the latest earlier nightly, or else on the earliest nightly. Returns nothing if the cell
  /// has no counterpart.
  std::optional<std::size_t> find(std::string_view id);

 private:
  std::vector<std::string_view> ids_;
  std::map<std::string_view, std::size_t> exact_;
  std::map<std::pair<std::string, Strings>, std::size_t> by_line_;
  std::map<std::string, std::size_t> unlisted_;
  bool has_lines_ = false;
};

/// A matcher of the ids of these cells, which must outlive it.
template <class Cells>
CellMatcher matcher_of(const Cells& cells) {
  std::vector<std::string_view> ids;
  ids.reserve(cells.size());
  for (const auto& cell : cells) ids.emplace_back(cell.id);
  return CellMatcher(std::move(ids));
}

}  // namespace matrix
