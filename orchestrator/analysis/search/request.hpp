#pragma once

#include "analysis/check/check_plan.hpp"
#include "analysis/search/set_search.hpp"

namespace matrix {

/// The set that a user has, and wants changed as little as possible.
struct StartingSet {
  Versions versions;     ///< Every package that an index or a URL has.
  Strings requirements;  ///< One for each package that must stay in the set, at whatever version.
  Strings of_torch;      ///< The packages that are there only for torch, and go if another torch lacks them.
  bool has_listed_torch = false;  ///< Whether an index has the set's own torch.
  Strings left_out;               ///< The packages that no index has. They stay as they are.
};

/// The packages that a user wants together, and the limits on the search for them.
struct Request {
  std::vector<Requirement> packages;  ///< What was named, most important first. torch is added if it is not.
  Strings constraints;
  Indexes indexes;
  StringMap no_binary;          ///< As in RequirementsFile.
  bool prefers_wheels = false;  ///< As in RequirementsFile.
  Strings overrides;            ///< As in RequirementsFile.
  Strings provided;             ///< As in RequirementsFile.
  std::optional<StartingSet> start;
  /// A torch that stays, and that no index need have. Its `name` is its version.
  std::optional<CheckInput> installed_torch;
  std::string variant;  ///< If set, only PyTorch's builds of this variant count, such as "cu126".
  /// For some packages, the names of the dependencies whose declared range is ignored.
  std::map<std::string, Strings> overridden;

  bool any_gpu = false;       ///< Whether the set may lack support for the machine's GPUs and driver.
  bool gives_reasons = true;  ///< Whether each step back from a newest release is explained.
  Severity tolerated = Severity::last_resort;
  /// Whether a named release that was built for the torch comes before a newer one that happens to link.
  bool prefers_own_torch = false;
  std::optional<CauseId> refused_warning;  ///< A warning that rules out a named release.
  ReleaseFaults known;                     ///< What running the packages has shown.

  /// The requirement that names this package; null if there is none.
  const Requirement* named(const std::string& name) const;
  /// What is required of torch; "torch" if it is not named.
  Requirement torch() const;
  /// Whether the request leaves one release of torch to choose.
  bool fixes_torch() const;
  /// Whether torch is to be a pre-release or a nightly, whose extensions are nightlies too.
  bool wants_nightlies() const;
  Priorities priorities() const;
};

/// Whether the text is a version, and that of a pre-release or a nightly.
bool is_prerelease(const std::string& text);
/// Whether a bound of the requirement is a pre-release, which tells an installer that those count.
bool names_prerelease(const Requirement& requirement);
/// `requirement` with its name and extras, and `version` in place of its range. A requirement with a URL is
/// returned unchanged.
std::string pinned_to(const Requirement& requirement, const std::string& version);
/// "name==version"
std::string pin_of(const Package& package);
/// Whether the file is a wheel for every platform, which has no binaries.
bool is_pure(const Package& package);

}  // namespace matrix
