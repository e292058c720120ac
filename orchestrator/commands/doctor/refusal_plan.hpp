#pragma once

#include "commands/doctor/pasted_set.hpp"

namespace matrix {

/// The first finding must be an installer's refusal in `text`. Asks the indexes for the nearest request that
/// can be met, and makes its install the plan. Without an answer the finding stays as it is.
void add_plan_for_refusal(const CheckServices& services, const std::string& text, const PastedSet& set,
                          Findings& found);

}  // namespace matrix
