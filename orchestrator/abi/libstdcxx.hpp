#pragma once

#include "model/linkage.hpp"

namespace matrix {

/// The symbols that old versions of libstdc++ lack, each with what `libstdcxx_since` gives for it.
const StringMap& libstdcxx_symbols();

/// The GLIBCXX version, such as "3.4.26", of the first libstdc++ that exports this symbol. Empty if every
/// libstdc++ that torch runs with has the symbol, or if none does.
std::string libstdcxx_since(const std::string& symbol);

/// The GLIBCXX version of the oldest libstdc++ that has every symbol version that a binary asks for. Empty if
/// the binary asks for none.
std::string oldest_libstdcxx(const BinaryTraits& traits);

}  // namespace matrix
