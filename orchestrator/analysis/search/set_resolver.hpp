#pragma once

#include "analysis/search/set_search.hpp"

namespace matrix {

/// Resolves the requested packages on one torch. It pins each extension to a release that fits the torch, has
/// uv resolve the rest, and checks the whole set. It backtracks until uv accepts the pins and no dependency
/// fails. The reason for each set that it gives up is appended to `rejected`.
class SetResolver {
 public:
  /// A release fits if its static verdict on `torch` is no worse than `tolerated`.
  SetResolver(const CheckServices& services, IndexClient& client, CandidateChecker& checker,
              ReleasePicker& picker, const Request& request, const Candidate& torch, Compatibility tolerated,
              const KnownFailures& known_failures, std::vector<Rejection>& rejected)
      : services_(services),
        client_(client),
        checker_(checker),
        picker_(picker),
        request_(request),
        torch_(torch),
        tolerated_(tolerated),
        known_failures_(known_failures),
        rejected_(rejected) {}

  /// Returns a set that works, or nothing if this torch has none. `extensions` are the release lists of the
  /// requested packages whose binaries use torch.
  std::optional<Solution> find_solution(const std::vector<ReleaseList*>& extensions);

 private:
  /// The release that one requested extension is pinned to, as an index into its release list.
  struct Choice {
    ReleaseList* releases = nullptr;
    std::size_t first = 0;  ///< The newest release that fits.
    std::size_t place = 0;  ///< The release that is being tried.
  };

  const Packages& solve(const Strings& requirements, const Strings& left_out);
  /// Has uv resolve the request with the first `pinned` choices pinned. Throws NotPublished.
  const Packages& resolve(std::size_t pinned);
  /// The fewest leading choices that, when pinned, make uv find no solution.
  std::size_t refused_from();
  /// Moves the last of the first `count` choices to its next release that fits, or else an earlier choice.
  /// Returns false if all combinations have been tried.
  bool step(std::size_t count);
  /// Rules out this release of a dependency, and the next older releases that do not fit either.
  void avoid(const std::string& name, const std::string& version);
  /// Rules out each wheel, even a pure one, that requires another torch. This is for a torch that the user
  /// has installed, which no index may have, so that uv resolves without it. Returns whether any wheel was
  /// ruled out.
  bool avoid_other_torches(const Packages& wheels);
  /// Rules out a pure Python release that uv fell back on, if the dependency's newest release has binaries
  /// that use torch: the old release would pass the check only by lacking what the package is used for. `run`
  /// holds the verdicts of `wheels`. Returns whether a release was ruled out.
  bool avoid_pure_python(const Packages& wheels, const Run& run);
  CheckResult check(const Packages& wheels);
  /// Whether one of the indexes has another file for this very version, which an installer might take
  /// instead.
  bool has_namesake(const Package& wheel);
  Solution solution(const Packages& wheels, CheckResult checked);
  void reject(Strings packages, Cause cause);

  const CheckServices& services_;
  IndexClient& client_;
  CandidateChecker& checker_;
  ReleasePicker& picker_;
  const Request& request_;
  const Candidate& torch_;
  Compatibility tolerated_;
  const KnownFailures& known_failures_;
  std::vector<Rejection>& rejected_;
  std::vector<Choice> choices_;
  Strings constraints_ = request_.constraints;
  Strings constrained_;  ///< The dependencies for which constraints have been added.
  Strings sources_;      ///< The dependencies that have no wheel.
};

}  // namespace matrix
