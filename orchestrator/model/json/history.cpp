#include "model/history.hpp"

#include "model/json/shared.hpp"

namespace matrix {
namespace {

Json heading(const RunInfo& info) {
  Json json = info;
  json.erase("rows");
  json.erase("columns");
  return json;
}

Json side(const std::optional<CellSnapshot>& seen) {
  if (!seen) return nullptr;
  const PastCell& cell = seen->cell;
  return {{"run", seen->run},
          {"id", cell.id},
          {"extension", cell.extension},
          {"torch", cell.torch},
          {"state", cell.state},
          {"cause", cell.cause ? Json(cell.cause) : Json()},
          {"commit", seen->commit},
          {"torch_commit", seen->torch_commit}};
}

}  // namespace

SavedRun parse_run_document(std::string_view text) {
  SavedRun saved;
  // Each cell leaves the tree as it ends, which keeps a large run small.
  const Json rest =
      parse_json(text, "cells", [&](const Json& cell) { saved.run.cells.push_back(cell.get<Cell>()); });
  if (!rest.is_object() || !rest.contains("run") || !rest.contains("cells"))
    throw std::runtime_error("it has no 'run' and 'cells'");
  if (rest.value("schema", 0) != 1) throw std::runtime_error("its 'schema' is not 1");
  rest.at("run").get_to(saved.run.info);
  if (rest.contains("nights")) rest.at("nights").get_to(saved.run.nights);
  if (rest.contains("lock")) rest.at("lock").get_to(saved.lock);
  return saved;
}

std::string diff_document(const Diff& diff) {
  std::string text = "{\"schema\": 1,\n\"before\": " + to_json_text(heading(diff.before)) +
                     ",\n\"after\": " + to_json_text(heading(diff.after)) +
                     ",\n\"unchanged\": " + std::to_string(diff.unchanged) + ",\n\"changes\": [";
  for (const Change& change : diff.changes) {
    text += &change == diff.changes.data() ? "\n" : ",\n";
    text += to_json_text(Json{{"change", change.change},
                              {"id", change.latest().cell.id},
                              {"unexpected", change.unexpected},
                              {"cause", change.cause},
                              {"new_failures", change.new_failures},
                              {"no_longer_run", change.no_longer_run},
                              {"bisect", change.bisect},
                              {"before", side(change.before)},
                              {"after", side(change.after)}});
  }
  text += "\n],\n\"still_failing\": [";
  for (const Cell& cell : diff.still_failing) {
    text += &cell == diff.still_failing.data() ? "\n" : ",\n";
    text += to_json_text(Json{{"id", cell.id},
                              {"state", cell.state},
                              {"cause", cell.cause},
                              {"failing_since", cell.failing_since},
                              {"last_pass", cell.last_pass},
                              {"bisect", cell.bisect}});
  }
  return text + "\n]}\n";
}

std::string runs_document(const std::vector<RunSummary>& runs) {
  Json list = Json::array();
  for (const RunSummary& run : runs) {
    Json& item = list.emplace_back(heading(run.info));
    item["states"] = Json::object();
    for (const auto& [state, count] : run.states) item["states"][std::string(to_string(state))] = count;
  }
  return to_json_text(Json{{"schema", 1}, {"runs", list}}, JsonLayout::indented) + "\n";
}

std::string github_document(const std::vector<ShardJob>& jobs) {
  Json list = Json::array();
  for (const ShardJob& job : jobs)
    list.push_back({{"shard", job.shard}, {"cells", job.cells}, {"torch", join(job.torch, " ")}});
  return to_json_text(Json{{"include", list}}) + "\n";
}

}  // namespace matrix
