#pragma once

#include "analysis/environment/examination.hpp"

namespace matrix {

/// A warning for each library that `torch.utils.cpp_extension.load` has left where this torch looks, and that
/// was built for another torch. The libraries are read and never loaded.
std::vector<Cause> stale_run_time_builds(const Toolbox& tools, Analyzer& analyzer,
                                         const EnvironmentReport& report);

}  // namespace matrix
