#include "model/cover.hpp"
#include "model/export_manifest.hpp"
#include "model/json/shared.hpp"

namespace matrix {

MATRIX_JSON_DECLARE(RowInfo);

MATRIX_JSON(CoveringBuild, {"row", it.row}, {"columns", it.columns})
MATRIX_JSON(Cover, {"extension", it.extension}, {"pythons", it.pythons}, {"builds", it.builds},
            {"exact", it.exact}, {"uncovered", it.uncovered}, {"undecided", it.undecided})
MATRIX_JSON(ExportedFile, {"path", it.path}, {"sha256", it.sha256})
MATRIX_JSON(ExportedBuild, {"row", it.row}, {"python", it.python}, {"binary", it.binary},
            {"folder", it.folder}, {"files", it.files}, {"origin", it.origin}, {"passed", it.passed},
            {"partial", it.partial}, {"failed", it.failed}, {"undecided", it.undecided})
MATRIX_JSON(ExportedIndex, {"torch", it.torch}, {"folder", it.folder}, {"wheels", it.wheels},
            {"install", it.install})
MATRIX_JSON(LeftOut, {"row", it.row}, {"reason", it.reason})
MATRIX_JSON(ExportManifest, {"schema", it.schema}, {"name", it.name}, {"run", it.run}, {"builds", it.builds},
            {"left_out", it.left_out}, {"indexes", it.indexes}, {"warnings", it.warnings},
            {"index", it.index})

MATRIX_JSON_DOCUMENT(std::vector<Cover>);
MATRIX_JSON_DOCUMENT(ExportManifest);

}  // namespace matrix
