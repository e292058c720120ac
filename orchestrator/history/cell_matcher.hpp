#pragma once

#include <optional>

#include "text/text.hpp"

namespace matrix {

/// A cell's id with the nightly versions taken out of it: what stays the same from night to night.
struct Strand {
  std::string name;
  Strings nights;  ///< The dates that were taken out, in order.
};

Strand strand_of(std::string_view id);

/// Finds, among the cells of one run, the counterpart of a cell of another. The ids must outlive it.
class CellMatcher {
 public:
  explicit CellMatcher(std::vector<std::string_view> ids);

  /// The place of that very id. Failing that, of the same line's last night before it, or else its first.
  std::optional<std::size_t> find(std::string_view id);

 private:
  std::vector<std::string_view> ids_;
  std::map<std::string_view, std::size_t> exact_;
  std::map<std::pair<std::string, Strings>, std::size_t> by_line_;
  bool has_lines_ = false;
};

}  // namespace matrix
