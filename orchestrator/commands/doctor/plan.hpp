#pragma once

#include <functional>

#include "analysis/check/services.hpp"
#include "analysis/environment/examination.hpp"

namespace matrix {

/// Writes into the report's findings the one plan that mends all that an install can mend, in the words of
/// the installer that owns the environment. Before any index is asked, `show_verdict` is called, if it is
/// set.
void add_plan(const CheckServices& services, EnvironmentReport& report,
              const std::function<void()>& show_verdict);

}  // namespace matrix
