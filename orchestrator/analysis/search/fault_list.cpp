#include "analysis/search/fault_list.hpp"

#include <algorithm>

namespace matrix {

void FaultList::reject(const std::string& torch, const Strings& pins, Cause cause) {
  Strings packages{"torch==" + torch};
  std::ranges::copy_if(pins, std::back_inserter(packages),
                       [](const std::string& pin) { return required_name(pin) != "torch"; });
  reasons.push_back({std::move(packages), std::move(cause)});
}

void FaultList::add(ReleaseFault fault, Cause cause) {
  reject(set_.at("torch"), {fault.package + "==" + fault.version}, std::move(cause));
  faults.push_back(std::move(fault));
}

void FaultList::add(const Blame& blame, const std::vector<std::pair<std::string, Cause>>& other_torches) {
  // Without a release to declare it for, the requirement is one of torch, which every set has.
  const std::string owner = set_.contains(blame.package) ? blame.package : "torch";
  const ReleaseFault lacking{owner, set_.at(owner), blame.undeclared, "", blame.severity};
  if (!blame.undeclared.empty() && lacking.holds_for(set_) && !(owner == "torch" && request_.installed_torch))
    return add(lacking, blame.cause);
  // The user's own code is no release, so the package that lacks what it needs has to give way.
  Strings sides;
  for (const std::string& name : {blame.package, blame.provider}) {
    if (set_.contains(name)) append_once(sides, name);
  }
  if (sides.empty()) sides = {"torch"};
  Strings pins;
  for (const std::string& name : sides) pins.push_back(name + "==" + set_.at(name));
  if (sides.size() > 1 && sides.back() == "torch" && request_.installed_torch) sides.pop_back();

  ReleaseFault fault{sides.front(), set_.at(sides.front()), "", "", blame.severity};
  std::string avoided = sides.back() + "!=" + set_.at(sides.back());
  for (const auto& [torch, cause] : other_torches) avoided += ",!=" + torch;
  (sides.size() > 1 ? fault.requirement : fault.constraint) = std::move(avoided);
  if (std::ranges::count(faults, fault) > 0) return;
  faults.push_back(std::move(fault));
  reject(set_.at("torch"), pins, blame.cause);
  for (const auto& [torch, cause] : other_torches) reject(torch, pins, cause);
}

}  // namespace matrix
