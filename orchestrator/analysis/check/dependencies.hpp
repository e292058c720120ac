#pragma once

#include <set>

#include "analysis/check/services.hpp"
#include "services/scan/wheel_reader.hpp"

namespace matrix {

/// The declared dependencies from which a package takes libraries.
struct Dependencies {
  std::vector<PackageFacts> packages;
  /// Why a dependency could not be searched, if a library is still missing that it might have had.
  std::optional<NoVerdict> trouble;
};

/// The interpreter that resolves for a cell's Python: the default one, unless `python` is a version.
const Interpreter& interpreter_for(const CheckServices& services, const std::string& python);

/// Words why a package has no verdict: its libraries may lie in the wheel `name`, which could not be searched
/// because of `trouble`.
NoVerdict unsearched(const std::string& name, const NoVerdict& trouble);

/// Finds the declared dependencies that supply a library which the package needs and which is not in the
/// package, in torch or on the machine. The wheels' file lists tell which have such a library. A dependency
/// that is not published is skipped, with a note, and so are the packages in `provided`.
Dependencies dependencies_with_libraries(const CheckServices& services, const PackageFacts& package,
                                         const Indexes& indexes, const std::string& python,
                                         const Strings& provided);

/// The file names of the libraries in the wheels that a package requires, from the default index. No library
/// is read, so this is cheap even for MKL. The names are in lower case, as Windows compares them. Throws
/// InfrastructureError.
std::set<std::string> list_required_libraries(const CheckServices& services, const Metadata& package,
                                              const std::string& python);

}  // namespace matrix
