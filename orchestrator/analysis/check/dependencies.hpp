#pragma once

#include "analysis/check/services.hpp"
#include "services/scan/wheel_reader.hpp"

namespace matrix {

/// The declared dependencies from which a package takes libraries.
struct Dependencies {
  std::vector<PackageFacts> packages;
  /// Why a dependency could not be searched, if a library is still missing that it might have had.
  std::optional<NoVerdict> trouble;
};

/// The lack of a verdict for a package whose libraries may lie in the wheel `name`, which met `trouble`.
NoVerdict unsearched(const std::string& name, const NoVerdict& trouble);

/// Those of a package's declared dependencies that have a library which it needs, and which neither it, torch
/// nor the machine has. Their wheels' directories tell. One that is not published is passed over, with a
/// note.
Dependencies dependencies_with_libraries(const CheckServices& services, const PackageFacts& package,
                                         const Indexes& indexes, const std::string& python);

}  // namespace matrix
