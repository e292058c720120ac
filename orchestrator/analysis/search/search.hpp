#pragma once

#include "analysis/search/solution.hpp"

namespace matrix {

/// The result of a search: the best set, if there is one, and why others were passed over.
struct Resolution {
  std::optional<Solution> solution;
  std::vector<Rejection> rejected;
  Refusal refusal;  ///< Without a solution, what uv said last.
  /// Without a solution, whether the declared requirements conflict, so that nothing had to be read.
  bool is_declared_conflict = false;
  Strings unread;  ///< A sentence for each release that could not be read, and so was passed over.
  Strings warnings;
};

/// Finds the best set for a request on the indexes. If their torch does not suit the machine's GPUs,
/// PyTorch's other variants are searched too. Throws InfrastructureError and OverBudget.
Resolution search_indexes(const CheckServices& services, IndexClient& client, const Request& request,
                          Budget& budget);

}  // namespace matrix
