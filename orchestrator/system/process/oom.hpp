#pragma once

#include <cstdint>

namespace matrix {

/// How many processes the kernel has killed for want of memory: in our control group where that can be read,
/// else on this machine. A script whose child is killed may report it in any words, or in none.
std::uint64_t oom_kills();

}  // namespace matrix
