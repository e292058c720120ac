#pragma once

#include "analysis/search/set_judge.hpp"

namespace matrix {

/// A set that works, as far as its files tell.
struct Solution {
  Versions versions;
  Packages packages;  ///< The file of each package but an installed torch.
  std::string cuda;   ///< The CUDA version that the torch was built with.
  /// The pins to install: torch unless it is installed, the named packages, and each other package whose
  /// version must not be left to the installer.
  Strings install;
  Indexes indexes;
  Strings no_binary;                   ///< The packages that the user wants built though they have wheels.
  std::vector<SourcePackage> sources;  ///< The packages that the installer has to build.
  std::vector<Cell> cells;             ///< The verdicts of torch and of each package that uses it.
  Severity severity = Severity::none;
  Strings last_resorts;  ///< For each release that is a last resort, a sentence that says why.
  /// A sentence for each package that has no verdict or is in doubt. Running the set may settle those.
  Strings doubts;
  Strings warnings;
  std::vector<HeldBack> held_back;
  std::vector<PackageChange> changes;  ///< How the set differs from the request's starting set.

  const std::string& torch() const { return versions.at("torch"); }
};

/// What one search has left, from which its answer is put into words.
struct FinishedSearch {
  const Request& request;
  const SearchResult& result;
  const ReleaseFaults& faults;
  const SetJudge& judge;
  SetResolver& resolver;
  IndexClient& client;
};

/// Describes the best set of a search, whose files are `packages`.
Solution solution_of(const FinishedSearch& search, const Versions& versions, Packages packages);
/// Whether all the packages that the rejection is about are in the set.
bool is_about(const Rejection& rejection, const Versions& set);

}  // namespace matrix
