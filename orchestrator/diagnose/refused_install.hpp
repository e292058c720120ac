#pragma once

#include "packages/requirement.hpp"

namespace matrix {

/// What an installer's refusal, or its warning after an install, says of the requirements in it.
struct RefusedInstall {
  /// One package's requirement on another.
  struct Need {
    std::string user;  ///< The package that has the requirement, with its version or its range.
    Requirement wanted;
    std::string installed;  ///< The version that is there in its place, if the text says.
  };

  std::vector<Requirement> requested;  ///< What the user or the project asked for.
  std::vector<Need> needs;
  std::optional<Requirement> absent;  ///< The requirement for which no file was found.
  std::optional<Strings> offered;     ///< The versions that pip found of that package, oldest first.
  bool asked_no_index = false;        ///< None of the addresses that pip looked in has the form of an index.

  /// All that should be installed together: what was requested, and the packages that have the needs.
  std::vector<Requirement> packages() const;
};

/// Reads the messages of pip, uv and Poetry. Every field is empty for another text.
RefusedInstall read_refused_install(std::string_view text);

}  // namespace matrix
