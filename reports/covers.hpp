#pragma once

#include "model/run.hpp"

namespace matrix {

/// A Cover, the fewest builds of an extension that serve all torches, described for a report.
struct CoverText {
  std::string headline;  ///< "functorch: 2 builds cover all 4 columns"
  /// Each line is a label (a row's name, "none passes" or "no verdict") and the columns that it applies to.
  std::vector<std::pair<std::string, std::string>> lines;
};

inline constexpr std::string_view covers_title = "Fewest builds";

std::vector<CoverText> describe_covers(const Run& run);

}  // namespace matrix
