#pragma once

#include <fmt/format.h>

#include <optional>

#include "model/findings.hpp"

namespace matrix::messages {

/// What a message proves, and the causes that it allows, likeliest first.
class Reading {
 public:
  /// `fact` may be empty, for a text that proves nothing.
  explicit Reading(const std::string& fact);

  Reading& proves(const std::string& fact);
  /// Adds a line of evidence as it is.
  Reading& notes(std::string line);
  /// Without a `fix`, the cause gets the general advice for its id.
  Reading& suggests(CauseId id, std::string summary, std::string fix = {});

  /// The first cause with the bare facts, for a caller that has the binaries. One must have been suggested.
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

/// None where the text does not hold the message that was looked for.
using Answer = std::optional<Reading>;

inline constexpr std::string_view ask_doctor =
    "`matrix doctor`, or `matrix explain --python PYTHON`, reads the binaries and tells.";

}  // namespace matrix::messages
