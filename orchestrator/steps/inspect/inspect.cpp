#include "steps/inspect/inspect.hpp"

namespace matrix {

Linkage Inspector::inspect(const Evidence& /*evidence*/, const Strings& /*library_path*/) { return {}; }

}  // namespace matrix
