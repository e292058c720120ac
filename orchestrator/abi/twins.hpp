#pragma once

#include "abi/loader.hpp"

namespace matrix {

/// The libraries in sight of a binary, whether or not it links them, by whose they are.
struct Neighbours {
  Libraries torch;
  Libraries own;
  Libraries others;
};

/// Works out whose an unresolved symbol is and what comes nearest to it, from what the libraries export.
MissingSymbol trace_symbol(const Import& import, const Mapped& user, const Neighbours& neighbours);

}  // namespace matrix
