#pragma once

#include "model/machine.hpp"
#include "model/package.hpp"
#include "services/pythons/interpreter.hpp"
#include "services/tools/uv.hpp"

namespace matrix {

/// The wheels of those `pins` ("name==version") whose index gives no hash. To write a pylock.toml uv would
/// download each, gigabytes of torch, for its hash. A uv.lock needs none, but lists the wheels of all
/// platforms, so here the choice is ours.
Packages find_unhashed(const Toolbox& tools, const Machine& machine, const Strings& pins,
                       const Indexes& indexes, const Interpreter& python);

}  // namespace matrix
