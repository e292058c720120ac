#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace matrix {

/// A Python package version (PEP 440, without epochs), ordered as installers order them.
class Version {
 public:
  /// Empty if `text` is not a version.
  static std::optional<Version> parse(std::string_view text);

  /// Whether this version meets a specifier such as ">=1.12.1,<1.13". Pre-releases count like any other.
  bool satisfies(std::string_view specifier) const;

  std::strong_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return (*this <=> other) == 0; }

 private:
  bool satisfies_clause(std::string_view clause) const;
  bool starts_with(const std::vector<long>& prefix) const;

  std::vector<long> release_;
  std::vector<long> stage_;  ///< Pre-release kind and number, post number, dev number: compared in turn.
  std::string local_;
};

/// "1.12.0" of "1.12.0+cpu".
std::string public_version(std::string_view version);
/// "cpu" of "1.12.0+cpu"; empty if there is none.
std::string local_version(std::string_view version);

/// Orders versions as versions, and after them any other names with their runs of digits as numbers.
bool version_less(std::string_view left, std::string_view right);

}  // namespace matrix
