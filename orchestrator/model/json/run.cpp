#include "model/run.hpp"

#include <stdexcept>

#include "model/event.hpp"
#include "model/json/shared.hpp"

namespace matrix {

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

// `install` is there only where a fix was checked.
void to_json(Json& json, const Cause& value) {
  json = {{"id", to_string(value.id)},
          {"summary", value.summary},
          {"evidence", value.evidence},
          {"fix", value.fix}};
  if (!value.install.empty()) json["install"] = value.install;
  if (!value.command.empty()) json["command"] = value.command;
}

void from_json(const Json& json, Cause& value) {
  std::optional<CauseId> id;
  read_fields(json, {{"id", id, required},
                     {"summary", value.summary},
                     {"evidence", value.evidence},
                     {"fix", value.fix},
                     {"install", value.install},
                     {"command", value.command}});
  if (!id) throw std::runtime_error("unknown cause " + json.at("id").dump());
  value.id = *id;
}

MATRIX_JSON(ProbeResult, {"name", it.name, required}, {"state", it.state, required}, {"detail", it.detail},
            {"expected", it.expected}, {"actual", it.actual}, {"gpu", it.gpu}, {"seconds", it.seconds},
            {"cause", it.cause}, {"failed_tests", it.failed_tests}, {"tests", it.tests},
            {"other_failure", it.other_failure})
MATRIX_JSON(PastState, {"run", it.run}, {"started", it.started}, {"state", it.state}, {"cause", it.cause})
MATRIX_JSON(DatedResult, {"run", it.run}, {"torch", it.torch}, {"date", it.date},
            {"torch_version", it.torch_version}, {"torch_commit", it.torch_commit},
            {"extension", it.extension}, {"commit", it.commit}, {"cause", it.cause},
            {"expected", it.expected})
MATRIX_JSON(Period, {"first_run", it.first_run}, {"last_run", it.last_run}, {"state", it.state},
            {"cause", it.cause}, {"first_torch", it.first_torch}, {"last_torch", it.last_torch})
MATRIX_JSON(RunDate, {"run", it.run}, {"date", it.date})
MATRIX_JSON(Cell, {"id", it.id, required}, {"extension", it.extension, required},
            {"torch", it.torch, required}, {"python", it.python}, {"state", it.state, required},
            {"detail", it.detail}, {"cached", it.cached}, {"partial", it.partial}, {"flaky", it.flaky},
            {"expected", it.expected}, {"unexpected", it.unexpected}, {"reason", it.reason},
            {"change", it.change}, {"cause", it.cause}, {"also", it.also}, {"warnings", it.warnings},
            {"probes", it.probes}, {"binary", it.binary}, {"log", it.log}, {"excerpt", it.excerpt},
            {"seconds", it.seconds}, {"history", it.history}, {"gpu", it.gpu}, {"torch_gpu", it.torch_gpu},
            {"depends_on", it.depends_on}, {"declared", it.declared}, {"failing_since", it.failing_since},
            {"last_pass", it.last_pass}, {"last_failure", it.last_failure}, {"bisect", it.bisect},
            {"periods", it.periods}, {"compatibility", Derived{to_string(it.compatibility())}})
MATRIX_JSON(UnstableUse, {"binary", it.binary}, {"symbols", it.symbols})
MATRIX_JSON(RowInfo, {"name", it.name, required}, {"recipe", it.recipe}, {"ref", it.ref},
            {"commit", it.commit}, {"built_with", it.built_with}, {"toolchain", it.toolchain},
            {"compiler", it.compiler}, {"install", it.install}, {"needs", it.needs}, {"nvcc", it.nvcc},
            {"uncommitted", it.uncommitted}, {"requirement", it.requirement}, {"unstable", it.unstable})
MATRIX_JSON(ColumnInfo, {"name", it.name, required}, {"version", it.version}, {"variant", it.variant},
            {"commit", it.commit}, {"install", it.install}, {"requirement", it.requirement})
MATRIX_JSON(Shard, {"index", it.index, required}, {"count", it.count, required}, {"plan", it.plan, required})
MATRIX_JSON(RunInfo, {"id", it.id}, {"name", it.name, required}, {"file", it.file}, {"started", it.started},
            {"finished", it.finished}, {"seconds", it.seconds}, {"host", it.host}, {"version", it.version},
            {"warnings", it.warnings}, {"not_checked", it.not_checked}, {"rows", it.rows},
            {"columns", it.columns}, {"folder", it.folder}, {"only", it.only}, {"resolved", it.resolved},
            {"replay", it.replay}, {"baseline", it.baseline}, {"shard", it.shard}, {"machine", it.machine})

MATRIX_JSON(Event, {"text", it.text, required}, {"state", it.state, required})

MATRIX_JSON_DOCUMENT(Event);
MATRIX_JSON_DOCUMENT(Cell);
MATRIX_JSON_DOCUMENT(std::optional<DatedResult>);
MATRIX_JSON_DOCUMENT(RunInfo);

std::string cell_document(const Cell& cell, const Evidence* evidence) {
  Json document = cell;
  document["evidence"] = evidence != nullptr ? Json(*evidence) : Json();
  return to_json_text(document, JsonLayout::indented) + "\n";
}

std::string run_document(const Run& run, const std::vector<Cover>& covers, const Lock* lock) {
  // Cell by cell, since a tree of the whole run takes ten times the memory of its text.
  std::string text =
      "{\"schema\": 1,\n\"run\": " + to_json_text(run.info) + ",\n\"covers\": " + to_json_text(covers);
  if (!run.nights.empty()) text += ",\n\"nights\": " + to_json_text(run.nights);
  text += ",\n\"cells\": [";
  for (const Cell& cell : run.cells) {
    text += &cell == run.cells.data() ? "\n" : ",\n";
    text += to_json_text(cell);
  }
  text += lock != nullptr ? "\n],\n\"lock\": " + to_json_text(*lock) + "}\n" : "\n]}\n";
  return text;
}

}  // namespace matrix
