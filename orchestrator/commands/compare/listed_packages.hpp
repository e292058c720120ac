#pragma once

#include "analysis/check/check_plan.hpp"
#include "services/axes/axes.hpp"

namespace matrix {

/// The packages of matrix files, such as `ecosystem`, as rows of a comparison.
class ListedPackages {
 public:
  /// Lists the published rows of the file for this Python and the first torch.
  ListedPackages(MatrixFile file, const Lookups& lookups, const Listener& listener, const std::string& python,
                 const std::string& torch);

  /// Adds a row to the plan for each package whose metadata allows the first torch, since only those can be
  /// newly broken. Returns the names of the others. This object must outlive the plan.
  Strings add_to(const CheckServices& services, CheckPlan& plan) const;

 private:
  std::string torch_;
  std::vector<Row> rows_;
};

}  // namespace matrix
