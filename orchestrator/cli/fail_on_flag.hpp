#pragma once

#include "cli/command.hpp"

namespace matrix {

/// The flag --fail-on, of the commands that give warnings.
inline Option fail_on_option(Strings* words) {
  return repeatable("--fail-on", words, "CAUSE,...",
                    "Count warnings of these causes as failures, or with `warnings` all of them");
}

}  // namespace matrix
