#pragma once

#include "model/machine.hpp"
#include "model/package.hpp"
#include "services/pythons/interpreter.hpp"
#include "services/resolve/index_checker.hpp"

namespace matrix {

/// Finds the wheels of those `pins` ("name==version") whose index gives no hash. To write a pylock.toml, uv
/// would download each wheel, gigabytes of torch, only to hash it. A uv.lock needs no hashes, but lists the
/// wheels of all platforms, so this function chooses among them.
Packages find_unhashed(const Toolbox& tools, IndexChecker& checker, const Machine& machine,
                       const Strings& pins, const Indexes& indexes, const Interpreter& python);

}  // namespace matrix
