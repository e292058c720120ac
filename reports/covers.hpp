#pragma once

#include "model/run.hpp"

namespace matrix {

/// A Cover in words.
struct CoverText {
  std::string headline;  ///< "functorch: 2 builds cover all 4 columns"
  /// A row, "none passes" or "no verdict", with those columns.
  std::vector<std::pair<std::string, std::string>> lines;
};

inline constexpr std::string_view covers_title = "Fewest builds";

std::vector<CoverText> describe_covers(const Run& run);

}  // namespace matrix
