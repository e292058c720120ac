#pragma once

#include "abi/torch_release.hpp"
#include "abi/torch_use.hpp"
#include "model/linkage.hpp"
#include "system/binary/type_layouts.hpp"

namespace matrix {

// These functions store and compare the layouts of torch's C++ types: sizes, offsets, virtual table slots and
// enum values.

/// Encodes layout facts as the names of a SymbolSet: each type alone, and "type\tkind member\tvalue" for each
/// fact. Most facts stay the same in the next release, so the database stores them as it does symbols.
Strings layout_entries(const std::vector<LayoutFact>& facts);

/// One type's facts, by "size", "offset numel_" and the like.
using TypeLayout = std::map<std::string, std::int64_t>;
/// Decodes one type's facts from a set of `layout_entries`. Empty if the set lacks the type.
TypeLayout layout_of(const SymbolSet& layouts, const std::string& type);

/// What differs in one type between two releases. `looks_into_tensors` says that the binary uses torch's
/// inline accessors of tensors.
std::vector<LayoutChange> changes_of_type(const std::string& type, bool looks_into_tensors,
                                          const TorchRelease& built, const TorchRelease& here);

/// What differs, in the types that a binary uses, between the release that the binary was `built` for and the
/// release that is being checked (`here`). Changes that certainly break the binary come first.
std::vector<LayoutChange> layout_changes(const TorchUse& use, const TorchRelease& built,
                                         const TorchRelease& here);

}  // namespace matrix
