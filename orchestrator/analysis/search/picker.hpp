#pragma once

#include "analysis/search/fitter.hpp"
#include "analysis/search/stock.hpp"
#include "model/found.hpp"

namespace matrix {

/// What a real installation showed not to work, by the pins of a torch and of a package; or of a torch alone.
using Bans = std::map<std::pair<std::string, std::string>, Cause>;

/// Picks from a shelf the newest release that fits one torch.
///
/// Releases are taken to follow torch: none is made for an older torch than an earlier one was. That is
/// relied on only to skip releases of a shelf that is too large to read, and never for those with a local
/// version.
class Picker {
 public:
  Picker(Stock& stock, Fitter& fitter, const Offer& torch, Compatibility tolerated, const Bans& bans)
      : stock_(stock), fitter_(fitter), torch_(torch), tolerated_(tolerated), bans_(bans) {}

  /// Whether metadata leaves any release a chance. It reads no binary.
  bool may_have(Shelf& shelf) { return scan(shelf, 0, false).has_value(); }
  /// The first place that fits, of `from` and those after it.
  std::optional<std::size_t> pick(Shelf& shelf, std::size_t from = 0) { return scan(shelf, from, true); }
  /// Of the releases that were last passed over, the one that came nearest to this torch.
  const std::optional<Rejection>& nearest_miss() const { return miss_; }

 private:
  std::optional<std::size_t> scan(Shelf& shelf, std::size_t from, bool reads);
  Fitting fitting(Shelf& shelf, std::size_t place, bool reads);
  Lean lean(Shelf& shelf, std::size_t place, bool reads);
  /// The last of the releases for newer torches, of which `place` is one.
  std::size_t skip_newer(Shelf& shelf, std::size_t place, bool reads);

  Stock& stock_;
  Fitter& fitter_;
  const Offer& torch_;
  Compatibility tolerated_;
  const Bans& bans_;
  std::optional<Rejection> miss_;
};

}  // namespace matrix
