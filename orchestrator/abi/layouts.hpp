#pragma once

#include "abi/torch_release.hpp"
#include "abi/torch_use.hpp"
#include "model/linkage.hpp"
#include "system/binary/type_layouts.hpp"

namespace matrix {

/// The facts as the names of a set: each type alone, and "type\tkind member\tvalue" for each fact. Most are
/// the same in the next release, so the database stores them as it does symbols.
Strings layout_entries(const std::vector<LayoutFact>& facts);

/// One type's facts, by "size", "offset numel_" and the like.
using TypeLayout = std::map<std::string, std::int64_t>;
TypeLayout layout_of(const SymbolSet& layouts, const std::string& type);

/// What differs between two releases in the types that a binary uses, the certain ones first.
std::vector<LayoutChange> layout_changes(const TorchUse& use, const TorchRelease& built,
                                         const TorchRelease& here);

}  // namespace matrix
