#pragma once

#include "text/text.hpp"

namespace matrix {

/// The identifiers of a symbol's qualified name, outermost first, as far as its first template.
Strings identifiers_of(const std::string& symbol);

}  // namespace matrix
