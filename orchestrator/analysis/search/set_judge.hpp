#pragma once

#include "analysis/search/release_rules.hpp"
#include "analysis/search/set_checker.hpp"

namespace matrix {

/// What a check said of a set.
struct Judgement {
  std::vector<Cell> cells;
  std::string cuda;  ///< The CUDA version that the set's torch was built with.
  Strings warnings;  ///< Those about the set as a whole.
};

/// Finds the faults of the sets that uv proposes for one request, cheapest first: what the metadata shows,
/// then torch by itself, and only then the whole set.
class SetJudge {
 public:
  SetJudge(const CheckServices& services, SetResolver& resolver, const Request& request,
           const std::string& python, Budget& budget)
      : services_(services),
        resolver_(resolver),
        request_(request),
        rules_(services, resolver, request),
        checker_(services, request, python, budget) {}

  /// `versions` are those of `set` and of an installed torch. Throws InfrastructureError and OverBudget.
  ReleaseFaults judge(const Packages& set, const Versions& versions);

  /// The check of a set that was judged, and has no fault that rules it out.
  const Judgement& judgement_of(const Versions& set) const { return judgements_.at(set); }
  /// The reasons for the faults, in the order in which they were found.
  const std::vector<Rejection>& reasons() const { return reasons_; }
  /// A sentence for each release that could not be read, and so was passed over.
  const Strings& unread() const { return unread_; }
  /// The newest torch that does not suit the machine's GPUs or driver; empty if none was met.
  const std::string& torch_without_gpu() const { return torch_without_gpu_; }

 private:
  /// Tells the listener how the set differs from the last one that was checked.
  void announce(const Versions& set);
  void judge_torch(const Packages& set, FaultList& found);
  void add_faults(const Packages& set, CheckedSet& checked, FaultList& found);

  const CheckServices& services_;
  SetResolver& resolver_;
  const Request& request_;
  ReleaseRules rules_;
  SetChecker checker_;
  std::set<std::string> checked_torches_;
  Versions last_checked_;
  std::set<std::string> doubted_;
  std::map<Versions, Judgement> judgements_;
  std::vector<Rejection> reasons_;
  Strings unread_;
  std::string torch_without_gpu_;
};

}  // namespace matrix
