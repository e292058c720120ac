#pragma once

#include "analysis/check/set_contents.hpp"

namespace matrix {

/// Plans a row for torch, a row for each package that uses torch, and a row without a verdict for
/// each package that cannot be read. The columns are the torches of `options`, or else the set's own torch.
CheckPlan pair_set(const CheckServices& services, SetContents contents, const CheckRequest& options);

/// Adds the rows that `pair_set` would make to a plan that has only its torches. If the plan has an
/// `installed` set, its packages count too, except for those that a wheel of `set` replaces.
void add_set(const CheckServices& services, ResolvedSet set, const std::string& python, CheckPlan& plan);

/// The torch of an installed set, as a column. The set must have one.
CheckInput installed_torch(const std::shared_ptr<const InstalledSet>& installed);

}  // namespace matrix
