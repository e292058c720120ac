#pragma once

#include "analysis/search/picker.hpp"

namespace matrix {

/// What is asked of a set.
struct Wishes {
  std::vector<Requirement> packages;  ///< Other than torch, the dearest first.
  Requirement torch = Requirement::lenient("torch");
  std::optional<Offer> kept;  ///< The one torch that will do, in place of those.
  Strings constraints;
  Indexes indexes;
  bool any_gpu = false;  ///< The machine's GPUs and driver need not be served.
  Compatibility tolerated =
      Compatibility::doubtful;  ///< At the most, and only where nothing better is there.
};

/// A set that works, as far as its binaries tell.
struct Solution {
  std::string torch;
  std::string cuda;
  Strings install;  ///< torch unless it is kept, the wishes, and what else must not be left to an installer.
  Indexes indexes;
  std::vector<Cell> cells;
  Strings warnings;
  Packages wheels;  ///< All that it comes to.
  Compatibility fit = Compatibility::compatible;
};

struct Outlook {
  std::optional<Solution> solution;
  std::vector<Rejection> rejected;
};

/// Finds the newest torch that allows a set, and then the newest of each package in turn. uv resolves each
/// set that is proposed, and it is checked whole.
class Search {
 public:
  Search(const CheckServices& services, Stock& stock, const Scruples& scruples = {})
      : services_(services), stock_(stock), fitter_(services, stock.python(), scruples) {}

  /// Throws InfrastructureError.
  Outlook best(const Wishes& wishes);

  Fitter& fitter() { return fitter_; }
  Bans bans;

 private:
  /// Over so many releases of torch; all, for 0.
  Outlook newest(const Wishes& wishes, Compatibility tolerated, std::size_t torches = 0);
  /// The builds of that version on PyTorch's index.
  std::vector<Offer> variants_of(const std::string& version, const Indexes& indexes);
  std::optional<Solution> on_torch(const Wishes& wishes, const Offer& torch, Compatibility tolerated,
                                   std::vector<Rejection>& rejected);

  const CheckServices& services_;
  Stock& stock_;
  Fitter fitter_;
  std::size_t torches_seen_ = 0;
};

}  // namespace matrix
