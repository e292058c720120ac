#pragma once

#include "analysis/search/blame.hpp"
#include "model/found.hpp"

namespace matrix {

/// Collects the faults of one set, and the reasons that the user is given for them.
class FaultList {
 public:
  FaultList(const Request& request, Versions set) : request_(request), set_(std::move(set)) {}

  /// Adds the fault that `blame` describes. `other_torches` have it too, each for the cause beside it.
  void add(const Blame& blame, const std::vector<std::pair<std::string, Cause>>& other_torches = {});
  /// Adds a fault of the release that `fault` names, with its cause.
  void add(ReleaseFault fault, Cause cause);
  /// Adds a fault that needs no reason of its own.
  void add(ReleaseFault fault) { faults.push_back(std::move(fault)); }

  const Versions& set() const { return set_; }

  ReleaseFaults faults;
  std::vector<Rejection> reasons;

 private:
  void reject(const std::string& torch, const Strings& pins, Cause cause);

  const Request& request_;
  Versions set_;
};

}  // namespace matrix
