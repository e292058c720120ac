#pragma once

#include "analysis/check/checker.hpp"
#include "analysis/search/blame.hpp"
#include "analysis/search/budget.hpp"

namespace matrix {

/// The check of one set, with what was read for it.
struct CheckedSet {
  CheckPlan plan;
  CheckResult result;
};

/// Checks the sets of one search as `check -r` would, within a budget.
class SetChecker {
 public:
  SetChecker(const CheckServices& services, const Request& request, std::string python, Budget& budget)
      : services_(services), request_(request), python_(std::move(python)), budget_(budget) {}

  /// Checks the set's torch by itself.
  CheckedSet check_torch(const Packages& set);
  /// Checks the whole set, beside the request's installed torch if there is one.
  CheckedSet check(const Packages& set);
  /// The older torches beside which the cell at `place` has a fault like `blame`, each with the cause. Only
  /// torches that cost no request are tried, from the set's own down to the first that has no such fault.
  std::vector<std::pair<std::string, Cause>> also_failing(CheckedSet& checked, std::size_t place,
                                                          const Blame& blame);

 private:
  CheckedSet check(Packages set, const CheckServices& services, bool is_whole);
  void pay_for(const Packages& set);
  bool is_recorded(const Package& torch) const {
    return services_.analyzer.torches().has_wheel(torch.sha256);
  }
  /// Newest first, the torches that are older than this one and that the request and the package allow.
  std::vector<CheckInput> older_torches(const Package& torch, const std::string& declared) const;

  const CheckServices& services_;
  const Request& request_;
  std::string python_;
  Budget& budget_;
  std::map<std::string, Package> torches_;  ///< By version, those that have been read.
};

}  // namespace matrix
