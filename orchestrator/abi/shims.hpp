#pragma once

#include <string_view>

namespace matrix {

struct ElfFile;

/// Whether a name begins as the C functions of torch's stable ABI do. An extension's own may too.
bool may_be_shim(std::string_view name);

/// Whether an imported symbol is one of them. Where its name leaves that open, the binary that wants it
/// tells, if it is at hand: it takes other shims, and defines nothing that is named like this one.
bool is_shim(std::string_view name, const ElfFile* user = nullptr);

}  // namespace matrix
