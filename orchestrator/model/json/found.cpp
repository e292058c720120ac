#include "model/found.hpp"

#include "model/json/shared.hpp"

namespace matrix {

MATRIX_JSON(Rejection, {"packages", it.packages}, {"cause", it.cause})
MATRIX_JSON(HeldBack, {"package", it.package}, {"version", it.version}, {"newest", it.newest},
            {"why", it.why})
MATRIX_JSON(PackageChange, {"package", it.package}, {"from", it.from}, {"to", it.to}, {"why", it.why})
MATRIX_JSON(NearestSet, {"dropped", it.dropped}, {"install", it.install}, {"command", it.command})
MATRIX_JSON(Found, {"found", it.found}, {"install", it.install}, {"command", it.command},
            {"verified", it.verified}, {"rejected", it.rejected}, {"cells", it.cells},
            {"summary", it.summary}, {"conflict", it.conflict}, {"nearest", it.nearest},
            {"warnings", it.warnings}, {"python", it.python}, {"machine", it.machine},
            {"complete", it.complete}, {"judged", it.judged}, {"packages", it.packages},
            {"held_back", it.held_back}, {"changes", it.changes}, {"lost", it.lost}, {"ran", it.ran})

MATRIX_JSON_DOCUMENT(Found);

}  // namespace matrix
