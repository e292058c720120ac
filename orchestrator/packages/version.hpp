#pragma once

#include <chrono>
#include <compare>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "text/text.hpp"

namespace matrix {

/// A Python package version (PEP 440), ordered as installers order them.
class Version {
 public:
  /// Empty if `given` is not a version.
  static std::optional<Version> parse(std::string_view given);

  bool is_prerelease() const { return pre_.first != after_all || dev_ != after_all; }

  std::strong_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return (*this <=> other) == 0; }

 private:
  friend class Specifier;
  static constexpr long before_all = -1;
  static constexpr long after_all = std::numeric_limits<long>::max();

  std::vector<long> release_;                ///< The epoch, then the numbers.
  std::pair<long, long> pre_{after_all, 0};  ///< 0 for a, 1 for b or 2 for rc, and its number.
  long post_ = before_all;
  long dev_ = after_all;
  std::vector<std::pair<long, std::string>> local_;  ///< Each part is a number, or -1 and a word.
};

/// A range of versions, such as ">=1.12.1,<1.13". Without clauses it admits all.
class Specifier {
 public:
  /// Empty if `text` is not a specifier.
  static std::optional<Specifier> parse(std::string_view text);

  /// Whether the version `text` lies in the range. Pre-releases are allowed, as pip allows an installed one.
  bool admits(std::string_view text) const;
  /// Returns the version that the range pins by == with no wildcard. Empty if there is none.
  std::string pinned() const;
  /// As it was written, without spaces.
  std::string text() const;

 private:
  struct Clause {
    std::string relation;
    std::string text;
    Version bound;
  };
  static bool admits(const Clause& clause, Version version);

  std::vector<Clause> clauses_;
};

/// "1.12.0" of "1.12.0+cpu".
std::string public_version(std::string_view version);
/// "1.12" of "1.12.0+cpu".
std::string minor_version(std::string_view version);
/// "3.10.99" for "3.10", since a Python named by two numbers stands for its newest release. Others stay.
std::string newest_patch(const std::string& python);
/// "cpu" of "1.12.0+cpu"; empty if there is none.
std::string local_version(std::string_view version);
/// Returns the name of PyTorch's index for the version's local part, such as "cu118" for "2.0.1+cu118".
std::string variant_of(std::string_view version);
/// "20220721" of "1.13.0.dev20220721+cpu"; empty for a version that is no nightly.
std::string night_of(const std::string& version);
/// The day that eight digits such as "20220721" name, if there is one.
std::optional<std::chrono::sys_days> day_of(const std::string& digits);
/// Orders names for people: versions by PEP 440 come first, then other names, with runs of digits compared as
/// numbers.
bool version_less(std::string_view left, std::string_view right);

}  // namespace matrix
