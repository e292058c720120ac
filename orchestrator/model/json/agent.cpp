#include "model/agent.hpp"

#include "model/json/shared.hpp"

namespace matrix {

MATRIX_JSON(AgentRequest, {"prelude", it.prelude}, {"probes", it.probes}, {"binaries", it.binaries},
            {"roots", it.roots}, {"report", it.report})
MATRIX_JSON(AgentMessage, {"probe", it.probe}, {"failed_loads", it.failed_loads}, {"entered", it.entered},
            {"loaded", it.loaded}, {"modules", it.modules}, {"obstacle", it.obstacle}, {"done", it.done},
            {"gil_takers", it.gil_enablers})
MATRIX_JSON(ProbeRecord, {"evidence", it.evidence}, {"folders", it.folders}, {"failed", it.failed})

MATRIX_JSON_DOCUMENT(ProbeRecord);
MATRIX_JSON_DOCUMENT(AgentRequest);
MATRIX_JSON_DOCUMENT(AgentMessage);

}  // namespace matrix
