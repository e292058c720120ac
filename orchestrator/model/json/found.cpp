#include "model/found.hpp"

#include "model/json/shared.hpp"

namespace matrix {

MATRIX_JSON(Rejection, {"packages", it.packages}, {"cause", it.cause})
MATRIX_JSON(NearestSet, {"dropped", it.dropped}, {"install", it.install}, {"command", it.command})
MATRIX_JSON(Found, {"found", it.found}, {"install", it.install}, {"command", it.command},
            {"verified", it.verified}, {"rejected", it.rejected}, {"cells", it.cells},
            {"summary", it.summary}, {"conflict", it.conflict}, {"nearest", it.nearest},
            {"warnings", it.warnings}, {"python", it.python}, {"machine", it.machine},
            {"complete", it.complete})

MATRIX_JSON_DOCUMENT(Found);

}  // namespace matrix
