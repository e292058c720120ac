// The Executor's probe actions.

#include <fmt/format.h>

#include <functional>
#include <mutex>
#include <optional>

#include "diagnose/judge.hpp"
#include "model/json.hpp"
#include "services/execute/executor.hpp"

namespace matrix {

PinnedCell Executor::pin_cell(const Action& action, std::size_t first_input) {
  const ActionResult& binary = input(action, first_input);
  const Column& column = grid_.columns[graph_[action.inputs[first_input + 1]].slot.column];
  PinnedCell cell = prober_.pin(grid_.rows[action.slot.row], column, *input(action, first_input + 1).column,
                                *binary.artifact, beside(action, first_input > 0),
                                binary.pinned_row ? binary.pinned_row->indexes : Indexes(), log_of(action));
  if (const auto baseline = first_input == 0 ? grid_.baseline(action.slot) : std::nullopt) {
    if (baseline->obstacle)
      throw InfrastructureError(State::unavailable,
                                "its baseline is not there: " + baseline->obstacle->reason);
    cell.compare_with(pin_cell(action, 2));
  }
  return cell;
}

void Executor::enter(const Action& probe, const std::function<void(const Python&)>& work) {
  if (const auto& build = input(probe, 0).artifact->build; build && build->failed) {
    throw InfrastructureError(State::error, fmt::format("{} does not build, so it has no environment: {}",
                                                        grid_.rows[probe.slot.row].name, build->first_error));
  }
  prober_.enter(pin_cell(probe), work);
}

std::optional<Evidence> Executor::recall(const PinnedCell& cell) {
  const auto note = tools_.cache.read_note(cell.key);
  // Only earlier runs count: of two cells with the same inputs, the later is not cached by a matter of
  // timing.
  if (const std::scoped_lock lock(mutex_); !note || probed_.contains(cell.key.hash())) return std::nullopt;
  auto evidence = from_json_text<Evidence>(*note);
  // A failure that was tried less often than is asked now may yet be flaky.
  if (evidence.tries <= options_.retries && judge(evidence).state == State::fail) return std::nullopt;
  return evidence;
}

bool Executor::settle(const Action& action, ActionResult& result, bool may_probe, Cell& cell,
                      Evidence& evidence) {
  evidence.obstacle = action.slot.obstacle;
  if (evidence.obstacle) return true;
  for (std::size_t place = 0; options_.dry && place < action.inputs.size(); ++place) {
    if (input(action, place).to_do.empty() || (place > 1 && !result.to_do.empty())) continue;
    result.to_do = fmt::format("its {} is new", place == 0 ? "extension" : place == 1 ? "torch" : "baseline");
  }
  if (options_.dry && result.to_do.empty() && awaits_dependency(action))
    result.to_do = "what it depends on is new";
  if (!result.to_do.empty()) return false;

  cell.log = log_of(graph_[action.inputs[0]]);
  const Artifact& artifact = *input(action, 0).artifact;
  cell.binary = artifact.sha256;
  if (artifact.build && artifact.build->failed) {
    evidence = {
        .build = artifact.build, .package = artifact.metadata.name, .output = artifact.build->first_error};
    return true;
  }
  cell.log = log_of(graph_[action.inputs[1]]);
  if (const ReadyColumn& column = *input(action, 1).column; !column.torch.failure.empty()) {
    if (!options_.dry) evidence = prober_.of_broken(column);
    evidence.package = artifact.metadata.name;
    evidence.build = artifact.build;
    return true;
  }

  cell.log = log_of(action);
  const PinnedCell pinned = pin_cell(action);
  if (may_probe) {
    Verdict verdict{State::fail};
    for (int tries = 1; verdict.state == State::fail && tries <= 1 + options_.retries; ++tries) {
      evidence = prober_.probe(pinned);
      evidence.tries = tries;
      verdict = judge(evidence);
    }
    if (is_repeatable(evidence, verdict)) {
      const std::scoped_lock lock(mutex_);
      probed_.insert(pinned.key.hash());
      tools_.cache.write_note(pinned.key, mask_json(tools_.runner.secrets(), to_json_text(evidence)));
      tools_.cache.remember(action.name, pinned.key);
    }
  } else if (auto known = options_.fresh ? std::nullopt : recall(pinned)) {
    evidence = std::move(*known);
    cell.cached = true;
    if (!options_.dry) write_file(cell.log, evidence.output);
  } else {
    result.to_do = options_.fresh ? "--fresh" : tools_.cache.why_missing(action.name, pinned.key);
    return false;
  }
  evidence.build = artifact.build;
  return true;
}

std::string Executor::step_cell(const Action& action, ActionResult& result, bool may_probe,
                                const CellSink& sink) {
  const Stopwatch watch;
  Cell cell = grid_.cell(action.slot);
  Evidence evidence;
  try {
    if (!settle(action, result, may_probe, cell, evidence)) return {};
  } catch (...) {
    evidence = {.obstacle = current_obstacle()};
    result.to_do.clear();
  }
  result.obstacle = evidence.obstacle;
  if (options_.dry) return {};
  if (!cell.log.empty() && !fs::exists(cell.log)) cell.log.clear();
  evidence.machine = options_.machine;
  Verdict verdict = judge(evidence);
  if (verdict.partial && options_.require_gpu)
    verdict = {.state = State::unavailable,
               .detail = "a probe needs a GPU, and this torch sees none",
               .probes = verdict.probes};
  record(std::move(verdict), cell);
  cell.seconds = watch.seconds();
  sink(cell, evidence);
  if (cell.state == State::excluded) return {};
  return fmt::format("{} {} ({}{}{})", to_string(cell.state), cell.id,
                     cell.cause ? to_string(cell.cause->id) + ", " : "",
                     cell.flaky ? "flaky, " : (cell.expected ? "expected, " : ""),
                     cell.cached ? "cached" : duration_text(cell.seconds));
}

}  // namespace matrix
