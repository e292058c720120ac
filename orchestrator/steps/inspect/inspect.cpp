#include "steps/inspect/inspect.hpp"

#include "steps/inspect/link.hpp"

namespace matrix {

Linkage Inspector::inspect(const Evidence& evidence, const Strings& library_path) {
  if (evidence.binaries.empty() && evidence.torch.failure.empty()) return {};
  DiskSource source(memory_);
  return link_row(evidence, source, {.library_path = library_path}).linkage;
}

}  // namespace matrix
