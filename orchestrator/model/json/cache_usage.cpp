#include "model/cache_usage.hpp"

#include "model/json/fields.hpp"

namespace matrix {

MATRIX_JSON(KindUsage, {"kind", it.kind}, {"entries", it.entries}, {"bytes", it.bytes})
MATRIX_JSON(CacheUsage, {"folder", it.folder}, {"bytes", it.bytes}, {"kinds", it.kinds}, {"freed", it.freed},
            {"spared", it.spared})

MATRIX_JSON_DOCUMENT(CacheUsage);

}  // namespace matrix
