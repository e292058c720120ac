#pragma once

// These functions arrange a comparison in the order and the words that all of its reports share.

#include "model/torch_comparison.hpp"

namespace matrix {

/// One line of the table of builds.
struct FactRow {
  std::string label;
  Strings values;  ///< One for each build.
  bool differs = false;
};
/// The facts that some build has.
std::vector<FactRow> fact_rows(const TorchComparison& comparison);

/// The packages that one change affects.
struct ChangeGroup {
  const AffectedPackage* first = nullptr;  ///< Gives the torch, the cause and the change.
  std::vector<const AffectedPackage*> packages;
};
/// A heading, and the groups of packages under it.
struct PackageSection {
  std::string title;
  bool is_broken = false;
  std::vector<ChangeGroup> groups;
};
/// The broken packages and then those with new warnings, for each later build that has some.
std::vector<PackageSection> package_sections(const TorchComparison& comparison);
/// Says whether a package's metadata allows the later build.
std::string_view declared_text(const AffectedPackage& package);

/// A heading, and the differences under it.
struct DifferenceSection {
  std::string title;
  std::vector<const Difference*> differences;
};
/// For each later build, the differences that affect a CPU extension, and then the others.
std::vector<DifferenceSection> difference_sections(const TorchComparison& comparison);
/// The largest groups of a difference in one line: "at::native 120, c10 30, and 7 in 3 more".
std::string groups_text(const Difference& difference, std::size_t limit);

/// The lists of packages that are not affected, each with its heading. Empty lists are left out.
std::vector<std::pair<std::string, const Strings*>> other_packages(const TorchComparison& comparison);
/// The Python and the machine that the comparison is for.
std::string comparison_caption(const TorchComparison& comparison);

}  // namespace matrix
