#pragma once

#include "abi/link.hpp"
#include "services/scan/records.hpp"

namespace matrix {

/// The evidence, with what other torch builds say of it: which one each binary was built for, which of its
/// layouts have changed since, and, where symbols are missing, which builds have them all. Safe for many
/// threads.
Evidence among_known_torches(Linked linked, Records& records);

/// Unpacks the database now, if a binary on this torch would need it.
void unpack_known_torches(const TorchFacts& torch, const std::string& cpu);

}  // namespace matrix
