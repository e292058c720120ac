#include "model/cover.hpp"
#include "model/json/fields.hpp"
#include "model/shipment.hpp"

namespace matrix {

MATRIX_JSON_DECLARE(RowInfo);

MATRIX_JSON_FIELDS(CoveringBuild, row, columns)
MATRIX_JSON_FIELDS(Cover, extension, pythons, builds, exact, uncovered, undecided)
MATRIX_JSON_FIELDS(ShippedFile, path, sha256)
MATRIX_JSON_FIELDS(ShippedBuild, row, python, binary, folder, files, origin, passed, partial, failed,
                   undecided)
MATRIX_JSON_FIELDS(LeftOut, row, reason)
MATRIX_JSON_FIELDS(Shipment, schema, name, run, builds, left_out)

MATRIX_JSON_DOCUMENT(std::vector<Cover>);
MATRIX_JSON_DOCUMENT(Shipment);

}  // namespace matrix
