#include "services/scan/linker.hpp"

namespace matrix {

Linkage Inspector::inspect(const Evidence& evidence, const Strings& library_path) {
  if (evidence.binaries.empty() && evidence.torch.failure.empty()) return {};
  DiskSource source(memory_);
  LinkResult result = link_row(evidence, source, {.library_path = library_path});
  records_.name_fitting_builds(result);
  return result.linkage;
}

}  // namespace matrix
