#include "model/agent.hpp"

#include "model/json/shared.hpp"

namespace matrix {

MATRIX_JSON_FIELDS(AgentRequest, prelude, probes, binaries, report)
MATRIX_JSON_FIELDS(AgentMessage, probe, failed_loads, loaded, modules, obstacle, done)

MATRIX_JSON_DOCUMENT(AgentRequest);
MATRIX_JSON_DOCUMENT(AgentMessage);

}  // namespace matrix
