#include "model/json/shared.hpp"

namespace matrix {

MATRIX_JSON_FIELDS(Linkage, inspected)

}  // namespace matrix
