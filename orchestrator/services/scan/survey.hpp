#pragma once

#include "abi/package_facts.hpp"
#include "model/findings.hpp"

namespace matrix {

/// A distribution, or a package that has none, with at least one binary that uses torch.
struct FoundExtension : PackageFacts {
  Strings modules;  ///< What its user would import, in order; none if no import leads to it.
};

struct Survey {
  std::vector<FoundExtension> extensions;  ///< Only the copies that Python would import.
  std::vector<std::vector<Copy>> copies;   ///< Of torch and of each extension's packages, the winner first.
};

/// Searches an interpreter's path for extensions of torch, by reading files alone.
Survey survey(const PythonFacts& python);

}  // namespace matrix
