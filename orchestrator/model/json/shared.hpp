#pragma once

// This header declares the JSON mappings that more than one file of this folder needs.

#include "model/cause.hpp"
#include "model/cover.hpp"
#include "model/evidence.hpp"
#include "model/json/fields.hpp"
#include "model/package.hpp"
#include "model/run.hpp"

namespace matrix {

MATRIX_JSON_DECLARE(State);
MATRIX_JSON_DECLARE(Cause);
MATRIX_JSON_DECLARE(DeviceCode);
MATRIX_JSON_DECLARE(GpuCoverage);
MATRIX_JSON_DECLARE(PlatformName);
MATRIX_JSON_DECLARE(MachineSpec);
MATRIX_JSON_DECLARE(Linkage);
MATRIX_JSON_DECLARE(Probe);
MATRIX_JSON_DECLARE(ProbeEvidence);
MATRIX_JSON_DECLARE(FailedLoad);
MATRIX_JSON_DECLARE(PythonFacts);
MATRIX_JSON_DECLARE(TorchFacts);
MATRIX_JSON_DECLARE(BuildEvidence);
MATRIX_JSON_DECLARE(NoVerdict);
MATRIX_JSON_DECLARE(Evidence);
MATRIX_JSON_DECLARE(Lock);
MATRIX_JSON_DECLARE(DatedResult);
MATRIX_JSON_DECLARE(RunDate);
MATRIX_JSON_DECLARE(Cell);
MATRIX_JSON_DECLARE(RunInfo);

extern template std::string to_json_text(const std::vector<Cover>&, JsonLayout);

}  // namespace matrix
