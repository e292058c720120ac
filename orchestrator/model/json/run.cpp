#include "model/run.hpp"

#include "model/cover.hpp"
#include "model/json/shared.hpp"

namespace matrix {

extern template std::string to_json_text(const std::vector<Cover>&, JsonLayout);

void to_json(Json& json, const State& value) { json = to_string(value); }

void from_json(const Json& json, State& value) {
  for (const State state : all_states) {
    if (to_string(state) == json.get_ref<const std::string&>()) {
      value = state;
      return;
    }
  }
  throw std::runtime_error("unknown state " + json.dump());
}

MATRIX_JSON_FIELDS(Cause, id, summary, evidence, fix)
MATRIX_JSON_FIELDS(ProbeResult, name, state, detail, expected, actual, gpu, seconds)
MATRIX_JSON_FIELDS(PastState, run, started, state, cause)
MATRIX_JSON_FIELDS(Cell, id, extension, torch, python, state, detail, cached, partial, flaky, expected,
                   unexpected, reason, change, cause, also, warnings, probes, binary, log, excerpt, seconds,
                   history)
MATRIX_JSON_FIELDS(RowInfo, name, recipe, ref, commit, built_with, toolchain, compiler, install, needs, nvcc)
MATRIX_JSON_FIELDS(ColumnInfo, name, version, variant, commit, install)
MATRIX_JSON_FIELDS(Shard, index, count, plan)
MATRIX_JSON_FIELDS(RunInfo, id, name, file, started, finished, seconds, host, version, warnings, not_checked,
                   rows, columns, folder, only, resolved, replay, baseline, shard)

MATRIX_JSON_DOCUMENT(Cell);
MATRIX_JSON_DOCUMENT(RunInfo);

std::string cell_document(const Cell& cell, const Evidence* evidence) {
  Json document = cell;
  document["evidence"] = evidence != nullptr ? Json(*evidence) : Json();
  return to_json_text(document, JsonLayout::indented) + "\n";
}

std::string run_document(const Run& run, const Lock* lock) {
  // Cell by cell, since a tree of the whole run takes ten times the memory of its text.
  std::string text = "{\"schema\": 1,\n\"run\": " + to_json_text(run.info) +
                     ",\n\"covers\": " + to_json_text(find_covers(run)) + ",\n\"cells\": [";
  for (const Cell& cell : run.cells) {
    text += &cell == run.cells.data() ? "\n" : ",\n";
    text += to_json_text(cell);
  }
  text += lock != nullptr ? "\n],\n\"lock\": " + to_json_text(*lock) + "}\n" : "\n]}\n";
  return text;
}

}  // namespace matrix
