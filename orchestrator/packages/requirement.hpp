#pragma once

#include <optional>

#include "packages/marker.hpp"
#include "packages/version.hpp"

namespace matrix {

/// What one package asks of another (PEP 508).
struct Requirement {
  std::string text;  ///< As it was written.
  std::string name;  ///< The name as `normal_name` gives it.
  Strings extras;    ///< As they were written, in their order.
  Specifier specifier;
  std::string url;  ///< The URL of "name @ URL"; empty otherwise.
  Marker marker;
  std::string constraint;  ///< The text without its extras.

  /// Empty if `text` is not a requirement.
  static std::optional<Requirement> parse(std::string_view text);
  /// Installers forgive old metadata ranges such as ">=1.9.*". Of such a line, this keeps the name, the
  /// extras and the marker.
  static Requirement lenient(const std::string& text);
};

/// A name as indexes compare it: "Torch_Scatter" is "torch-scatter".
std::string normal_name(std::string_view name);
/// The normal name at the start of a requirement, of a conda spec, or of either with placeholders.
std::string required_name(std::string_view requirement);

}  // namespace matrix
