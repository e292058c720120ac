#pragma once

#include <fmt/format.h>

#include <optional>

#include "model/findings.hpp"

namespace matrix::messages {

/// Collects what an error message proves, and its possible causes, likeliest first.
class Interpretation {
 public:
  /// Starts with one proven fact. `fact` may be empty, for a text that proves nothing.
  explicit Interpretation(const std::string& fact);

  /// Adds a fact that the message proves. An empty fact is ignored.
  Interpretation& proves(const std::string& fact);
  /// Adds a line of evidence that is not marked as proven.
  Interpretation& notes(std::string line);
  /// Adds a possible cause. Without a `fix`, the cause gets the general advice for its id.
  Interpretation& suggests(CauseId id, std::string summary, std::string fix = {});

  /// The first cause, with the facts as its evidence, for a caller that has the binaries. At least one cause
  /// must have been suggested.
  Cause likeliest() const;
  /// The answer of `explain`. At least one cause must have been suggested.
  Findings finish() const;

 private:
  struct Fact {
    std::string text;
    bool is_proven = false;
  };

  std::vector<Fact> evidence_;
  std::vector<Cause> causes_;
};

/// A reader's result. Empty if the text does not hold the message that the reader looks for.
using Answer = std::optional<Interpretation>;

/// The sentence that tells a user how to choose among several possible causes.
inline constexpr std::string_view ask_doctor =
    "`matrix doctor`, or `matrix explain --python PYTHON`, reads the binaries and tells.";

}  // namespace matrix::messages
