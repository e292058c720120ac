#pragma once

#include <functional>

#include "session/options.hpp"

namespace matrix {

/// If set, this is given a command's result before the indexes are searched for its fixes. The fixes that are
/// being looked for are empty. Where nothing is searched, it is not called.
template <class Result>
using ShowVerdict = std::function<void(const Unmasked<Result>&)>;

}  // namespace matrix
