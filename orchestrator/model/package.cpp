#include "model/package.hpp"

#include <algorithm>

#include "packages/requirement.hpp"

namespace matrix {

const Package* find_package(const Packages& packages, const std::string& name) {
  const auto found = std::ranges::find(packages, normal_name(name),
                                       [](const Package& package) { return normal_name(package.name); });
  return found == packages.end() ? nullptr : &*found;
}

}  // namespace matrix
