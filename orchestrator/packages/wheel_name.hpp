#pragma once

#include <optional>

#include "packages/platform.hpp"
#include "text/text.hpp"

namespace matrix {

/// The interpreters and machines that a wheel is for.
struct WheelTag {
  Strings pythons;
  std::string abi;
  Strings platforms;

  /// "3.10" for a wheel that fits that Python alone; otherwise empty.
  std::string only_python() const;
  /// The wheel's platform; empty if --platform does not know it, and for a wheel that fits all.
  PlatformName platform() const;
  bool fits_python(const std::string& release) const;
  bool fits_machine(const Platform& platform) const;
};

/// What a wheel's file name says.
struct WheelName {
  std::string name;
  std::string version;
  WheelTag tag;
  std::string build;  ///< The build tag, which starts with a digit; empty if there is none.
  std::string label;  ///< The variant label of PEP 825, such as "cu128"; empty if there is none.

  /// Whether an installer takes this wheel before another of the same release, where both fit. Of wheels that
  /// tie, uv takes the one whose file name sorts first.
  bool is_preferred_to(const WheelName& other) const;

  /// Returns nothing if `file` is not a wheel's file name.
  static std::optional<WheelName> parse(std::string_view file);
};

/// Returns "1.0" for "name-1.0.tar.gz", or nothing if `file` is not named like a source package.
std::optional<std::string> sdist_version(const std::string& file);

}  // namespace matrix
