#pragma once

#include "analysis/search/fitter.hpp"
#include "analysis/search/stock.hpp"
#include "model/found.hpp"

namespace matrix {

/// Failures that a real installation showed, keyed by the torch's version and the package's pin. An empty pin
/// means that the torch itself fails.
using Bans = std::map<std::pair<std::string, std::string>, Cause>;

/// Picks from a release list the newest release that fits one torch, which means that its compatibility is no
/// worse than `tolerated`.
///
/// A later release is assumed never to be made for an older torch than an earlier release was. The assumption
/// is used only to skip releases of a list that is too large to read, and never for releases with a local
/// version.
class Picker {
 public:
  Picker(Stock& stock, Fitter& fitter, const Offer& torch, Compatibility tolerated, const Bans& bans)
      : stock_(stock), fitter_(fitter), torch_(torch), tolerated_(tolerated), bans_(bans) {}

  /// Whether the metadata of any release allows this torch. No binary is read.
  bool may_have(Shelf& shelf) { return scan(shelf, 0, false).has_value(); }
  /// The index of the newest release that fits, starting at index `from`; empty if no release fits.
  std::optional<std::size_t> pick(Shelf& shelf, std::size_t from = 0) { return scan(shelf, from, true); }
  /// The release that came nearest to this torch among those that the last search rejected, with the reason.
  const std::optional<Rejection>& nearest_miss() const { return miss_; }

 private:
  std::optional<std::size_t> scan(Shelf& shelf, std::size_t from, bool reads);
  Fitting fitting(Shelf& shelf, std::size_t place, bool reads);
  Lean lean(Shelf& shelf, std::size_t place, bool reads);
  /// Given that the release at `place` is for a newer torch, finds the index of the oldest such release.
  std::size_t skip_newer(Shelf& shelf, std::size_t place, bool reads);

  Stock& stock_;
  Fitter& fitter_;
  const Offer& torch_;
  Compatibility tolerated_;
  const Bans& bans_;
  std::optional<Rejection> miss_;
};

}  // namespace matrix
