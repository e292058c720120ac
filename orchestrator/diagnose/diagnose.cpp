#include "diagnose/diagnose.hpp"

namespace matrix {

void diagnose(const Evidence& /*evidence*/, Cell& cell) {
  if (is_failure(cell.state)) cell.cause = Cause{.id = "unknown", .summary = cell.detail};
}

void relate(Run& /*run*/) {}

}  // namespace matrix
