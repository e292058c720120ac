#include "model/torch_summary.hpp"

#include "model/json/fields.hpp"

namespace matrix {

MATRIX_JSON(KnownWheel, {"file", it.file}, {"sha256", it.sha256})
MATRIX_JSON(TorchSummary, {"version", it.version}, {"cpu", it.cpu}, {"commit", it.commit},
            {"released", it.released}, {"cuda", it.cuda}, {"string_abi", it.string_abi},
            {"pybind11", it.pybind11}, {"device_code", it.device_code}, {"requirements", it.requirements},
            {"wheels", it.wheels}, {"source", it.source}, {"compiler", it.compiler})
MATRIX_JSON(KnownLibrary, {"path", it.path}, {"wheels", it.wheels}, {"needs", it.needs}, {"read", it.read},
            {"exports", it.exports}, {"digest", it.digest})
MATRIX_JSON(TorchDetails, {"summary", it.summary}, {"libraries", it.libraries}, {"shims", it.shims},
            {"layouts", it.layouts}, {"landmarks", it.landmarks}, {"python_modules", it.python_modules},
            {"python_names", it.python_names})
MATRIX_JSON(TorchListing, {"records", it.records}, {"details", it.details})

MATRIX_JSON_DOCUMENT(TorchListing);

}  // namespace matrix
