#pragma once

#include "analysis/search/search.hpp"

namespace matrix {

/// Makes a whole set on one torch, of releases that each fit it: one that uv resolves, and in which nothing
/// that they bring fails.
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

  /// `extensions` are the shelves of those wishes that have binaries.
  std::optional<Solution> compose(const std::vector<Shelf*>& extensions);

 private:
  struct Choice {
    Shelf* shelf = nullptr;
    std::size_t first = 0;  ///< The newest that fits.
    std::size_t place = 0;
  };

  /// With the first so many choices pinned. Throws NotPublished.
  const Packages& resolve(std::size_t pinned);
  /// How many of the choices it takes for uv to refuse.
  std::size_t refused_from();
  /// Takes the next release of the last of that many choices. False if all have been tried.
  bool step(std::size_t count);
  /// Rules out this release of a dependency, and those after it that do not fit either.
  void avoid(const std::string& name, const std::string& version);
  /// Whether any wheel, even a pure one, would replace a torch that is installed, of which uv is not told.
  bool avoid_other_torches(const Packages& wheels);
  /// Whether uv fell back on a release without binaries, of a dependency whose newest has them.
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
  Strings steered_;  ///< The dependencies that we have constrained.
  Strings sources_;  ///< Those that have no wheel.
};

}  // namespace matrix
