#pragma once

#include "analysis/check/check_plan.hpp"
#include "model/event.hpp"
#include "model/torch_comparison.hpp"
#include "session/wheel_options.hpp"
#include "spec/machine_section.hpp"

namespace matrix {

/// The arguments of `matrix compare`. The `extensions` are those of --with, and may name matrix files too.
/// Says how each later torch differs from the first, and which of the packages that breaks, without running
/// anything. What cannot be fetched or judged is listed in `not_judged`. Throws BadInput for wrong usage.
Unmasked<TorchComparison> compare_torches(const WheelOptions& given, const Listener& listener);

}  // namespace matrix
