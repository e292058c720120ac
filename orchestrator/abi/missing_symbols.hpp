#pragma once

#include "abi/loader.hpp"

namespace matrix {

/// The libraries that are visible to a binary, whether or not the binary links them.
struct VisibleLibraries {
  Libraries torch;   ///< torch's libraries.
  Libraries own;     ///< The libraries of the binary's own package.
  Libraries others;  ///< All other libraries, such as the system's.
};

/// Works out which library should have defined a symbol that `user` imports in vain, and which exported
/// symbol is most similar.
MissingSymbol trace_symbol(const Import& import, const FoundLibrary& user, const VisibleLibraries& visible);

}  // namespace matrix
