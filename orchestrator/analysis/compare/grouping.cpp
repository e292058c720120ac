#include <algorithm>
#include <map>

#include "analysis/compare/differences.hpp"

namespace matrix {

Difference grouped_difference(CauseId cause, std::string summary, GroupedDetails details, bool affects_cpu) {
  Difference difference{.cause = cause, .summary = std::move(summary), .affects_cpu = affects_cpu};
  std::map<std::string, Strings> groups;
  for (auto& [group, detail] : details) groups[group].push_back(std::move(detail));
  for (auto& [name, members] : groups) {
    std::ranges::sort(members);
    difference.groups.push_back({name, members.size()});
  }
  std::ranges::stable_sort(difference.groups, std::greater(), &DetailGroup::count);
  for (const DetailGroup& group : difference.groups)
    std::ranges::move(groups[group.name], std::back_inserter(difference.details));
  return difference;
}

}  // namespace matrix
