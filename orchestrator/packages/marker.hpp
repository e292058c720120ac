#pragma once

#include <array>
#include <optional>

#include "packages/platform.hpp"
#include "text/text.hpp"

namespace matrix {

/// A requirement's condition (PEP 508), such as `python_version < "3.11" and sys_platform == "linux"`.
class Marker {
 public:
  /// Empty if `text` is not a marker.
  static std::optional<Marker> parse(std::string_view text);

  /// Evaluates the marker for an installation with this extra, or with none. Returns nothing if the answer
  /// depends on something unknown about the platform. An empty marker is true.
  std::optional<bool> holds(const Platform& platform, const std::string& extra = {}) const;
  /// The extras that the marker names.
  Strings extras() const;

 private:
  friend class MarkerReader;
  std::string relation_ = "and";  ///< "and" or "or" of `parts_`; any other compares the two `words_`.
  std::vector<Marker> parts_;
  std::array<std::string, 2> words_;  ///< A variable's name, or a text in its quotes.
};

}  // namespace matrix
