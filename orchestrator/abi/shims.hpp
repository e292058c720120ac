#pragma once

#include <array>
#include <string_view>

namespace matrix {

// These functions recognize shims, which are the C functions that make up torch's stable ABI.

struct SharedObject;

/// The prefixes of the names of shims. An extension's own functions may have these prefixes too.
inline constexpr std::array<std::string_view, 2> shim_prefixes{"aoti_torch_", "torch_"};
/// Whether the name starts with one of `shim_prefixes`.
bool may_be_shim(std::string_view name);

/// Whether an imported symbol is a shim. If the name alone does not tell, the importing binary `user`
/// decides, unless it is null: that binary must import known shims, and define nothing with a similar name.
bool is_shim(std::string_view name, const SharedObject* user = nullptr);

}  // namespace matrix
