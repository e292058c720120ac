#include "model/cache_usage.hpp"

#include "model/json/fields.hpp"

namespace matrix {

MATRIX_JSON_FIELDS(KindUsage, kind, entries, bytes)
MATRIX_JSON_FIELDS(CacheUsage, folder, bytes, kinds, freed, spared)

MATRIX_JSON_DOCUMENT(CacheUsage);

}  // namespace matrix
