#pragma once

#include "analysis/search/search.hpp"

namespace matrix {

/// Resolves the requested packages on one torch. It pins each extension to a release that fits the torch, has
/// uv resolve the rest, and checks the whole set. It backtracks until uv accepts the pins and no dependency
/// fails. The reason for each set that it gives up is appended to `rejected`.
class Composer {
 public:
  Composer(const CheckServices& services, Stock& stock, Fitter& fitter, Picker& picker, const Wishes& wishes,
           const Offer& torch, Compatibility tolerated, const Bans& bans, std::vector<Rejection>& rejected)
      : services_(services),
        stock_(stock),
        fitter_(fitter),
        picker_(picker),
        wishes_(wishes),
        torch_(torch),
        tolerated_(tolerated),
        bans_(bans),
        rejected_(rejected) {}

  /// Returns a set that works, or nothing if this torch has none. `extensions` are the release lists of the
  /// requested packages whose binaries use torch.
  std::optional<Solution> compose(const std::vector<Shelf*>& extensions);

 private:
  /// The release that one requested extension is pinned to, as an index into its release list.
  struct Choice {
    Shelf* shelf = nullptr;
    std::size_t first = 0;  ///< The newest release that fits.
    std::size_t place = 0;  ///< The release that is being tried.
  };

  /// Has uv resolve the request with the first `pinned` choices pinned. Throws NotPublished.
  const Packages& resolve(std::size_t pinned);
  /// The fewest leading choices that, when pinned, make uv find no solution.
  std::size_t refused_from();
  /// Moves the last of the first `count` choices to its next release that fits, or else an earlier choice.
  /// Returns false if all combinations have been tried.
  bool step(std::size_t count);
  /// Rules out this release of a dependency, and the next older releases that do not fit either.
  void avoid(const std::string& name, const std::string& version);
  /// Rules out each wheel, even a pure one, whose requirements would replace the installed torch, of which uv
  /// is not told. Returns whether any wheel was ruled out.
  bool avoid_other_torches(const Packages& wheels);
  /// Rules out a pure Python release that uv fell back on, if the dependency's newest release has binaries
  /// that use torch. Returns whether a release was ruled out.
  bool avoid_hollow(const Packages& wheels, const Run& run);
  Checked check(const Packages& wheels);
  Solution solution(const Packages& wheels, Checked checked);
  void reject(Strings packages, Cause cause);

  const CheckServices& services_;
  Stock& stock_;
  Fitter& fitter_;
  Picker& picker_;
  const Wishes& wishes_;
  const Offer& torch_;
  Compatibility tolerated_;
  const Bans& bans_;
  std::vector<Rejection>& rejected_;
  std::vector<Choice> choices_;
  Strings constraints_ = wishes_.constraints;
  Strings steered_;  ///< The dependencies for which constraints have been added.
  Strings sources_;  ///< The dependencies that have no wheel.
};

}  // namespace matrix
