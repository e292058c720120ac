// The Executor's probe actions.

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <mutex>
#include <optional>

#include "diagnose/judge.hpp"
#include "model/json.hpp"
#include "services/execute/executor.hpp"
#include "services/execute/install_hints.hpp"
#include "system/cache/hash.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

/// Runs the probes, and again if one failed or was timed while this process was suspended. A probe waits for
/// this process whenever it opens a file, and its clocks run on meanwhile.
ProbeRecord probe_undisturbed(Prober& prober, const PinnedCell& cell, Inputs& inputs) {
  const auto may_be_late = [](const ProbeEvidence& probe) {
    return probe.timing || (!probe.passed && probe.ending != ProbeEnding::no_gpu);
  };
  // A scheduler that suspends its jobs in turns must not keep a failing cell from ending.
  constexpr int most_tries = 3;
  for (int tries = 1;; ++tries) {
    const int before = times_resumed();
    ProbeRecord record = prober.probe(cell, inputs);
    if (times_resumed() == before || tries == most_tries ||
        std::ranges::none_of(record.evidence.probes, may_be_late))
      return record;
  }
}

}  // namespace

PinnedCell Executor::pin_cell(const Action& probe, const ActionInputs& inputs) {
  const ActionResult& binary = input(inputs.binary);
  const Column& column = grid_.columns[graph_[required_input(inputs.torch)].slot.column];
  return prober_.pin(grid_.rows[probe.slot.row], column, *input(inputs.torch).column, *binary.artifact,
                     dependencies(inputs), binary.pinned_row ? binary.pinned_row->indexes : Indexes(),
                     log_of(probe));
}

PinnedCell Executor::pin_cell(const Action& probe) {
  PinnedCell cell = pin_cell(probe, probe.inputs);
  if (const auto baseline = grid_.baseline(probe.slot)) {
    if (baseline->obstacle)
      throw InfrastructureError(State::unavailable,
                                "its baseline is not there: " + baseline->obstacle->reason);
    cell.compare_with(pin_cell(probe, probe.baseline));
  }
  return cell;
}

void Executor::enter(const Action& probe, const std::function<void(const Python&)>& work) {
  if (const auto& build = input(probe.inputs.binary).artifact->build; build && build->failed) {
    throw InfrastructureError(State::error, fmt::format("{} does not build, so it has no environment: {}",
                                                        grid_.rows[probe.slot.row].name, build->first_error));
  }
  prober_.enter(pin_cell(probe), work);
}

Evidence Executor::probe_and_keep(const Action& action, const PinnedCell& cell) {
  ProbeRecord record;
  Evidence evidence;
  Inputs inputs;
  std::set<std::string> libraries;
  Verdict verdict{State::fail};
  for (int tries = 1; verdict.state == State::fail && tries <= 1 + options_.retries; ++tries) {
    record = probe_undisturbed(prober_, cell, inputs);
    record.evidence.tries = tries;
    evidence = prober_.link(cell, record, libraries);
    verdict = judge(evidence);
  }
  if (!is_repeatable(evidence, verdict)) return evidence;
  record.failed = verdict.state == State::fail;
  record.evidence =
      from_json_text<Evidence>(mask_json(tools_.runner.secrets(), to_json_text(record.evidence)));
  const std::string probes = to_json_text(record);
  note_evidence(cell, evidence, probes, libraries);
  const std::scoped_lock lock(mutex_);
  probed_.insert(cell.key.hash());
  NotedResult{probes, inputs}.write(tools_.cache, cell.key);
  tools_.cache.remember(action.name, cell.key);
  return evidence;
}

std::optional<Evidence> Executor::cached_evidence(const PinnedCell& cell, std::string& why_stale) {
  const auto note = NotedResult::read(tools_.cache, cell.key);
  // Only earlier runs count: of two cells with the same inputs, timing must not decide whether one
  // counts as cached.
  if (const std::scoped_lock lock(mutex_); !note || probed_.contains(cell.key.hash())) return std::nullopt;
  why_stale = note->inputs.why_stale(tools_);
  if (!why_stale.empty()) return std::nullopt;
  const auto record = from_json_text<ProbeRecord>(note->text);
  // A failure that was tried less often than is asked now may yet be flaky.
  if (record.failed && record.evidence.tries <= options_.retries) return std::nullopt;
  const std::optional<std::string> noted = noted_evidence(cell, note->text);
  if (!cell.column.is_installed) {
    if (noted && prober_.knows_additions_to_run(cell)) return from_json_text<Evidence>(*noted);
    why_stale = "its libraries are to be checked again, for which its torch is needed";
    return std::nullopt;
  }
  if (options_.dry) return record.evidence;
  std::set<std::string> libraries;
  Evidence evidence = prober_.link(cell, record, libraries);
  const Verdict verdict = judge(evidence);
  // Today's linker may give a verdict that would not have been kept.
  if (!is_repeatable(evidence, verdict)) return std::nullopt;
  // A library that was deleted from the cache is our trouble, and not the extension's.
  if (verdict.state == State::fail && !record.failed)
    std::ranges::for_each(cell.column.holds, &Entry::require_intact);
  if (!noted) note_evidence(cell, evidence, note->text, libraries);
  return evidence;
}

// The cell's key covers this program, and so its linker and the torch records that ship in it.
Key Executor::evidence_key(const PinnedCell& cell) {
  const std::string& records = own_records_.get(0, [&] {
    const fs::path folder = TorchDb::user_folder();
    return sha256_of_files(folder, fs::is_directory(folder) ? list_files(folder) : Strings());
  });
  return Key("verdicts", 1).add("evidence of", cell.key).add("torch records", records);
}

void Executor::note_evidence(const PinnedCell& cell, const Evidence& evidence, const std::string& probes,
                             const std::set<std::string>& libraries) {
  FileTrace trace = start_trace(tools_);
  for (const std::string& path : libraries) {
    std::error_code unreadable;
    const fs::path folder = fs::weakly_canonical(fs::path(path).parent_path(), unreadable);
    for (const std::string file : {folder / file_name(path), fs::weakly_canonical(path, unreadable)}) {
      if (file.starts_with('/') && !trace.ignores(file)) trace.files[file] = {file_stamp(file), true};
    }
  }
  NotedResult{sha256(probes) + mask_json(tools_.runner.secrets(), to_json_text(evidence)),
              Inputs(tools_, trace)}
      .write(tools_.cache, evidence_key(cell));
}

std::optional<std::string> Executor::noted_evidence(const PinnedCell& cell, const std::string& probes) {
  const auto note = NotedResult::read(tools_.cache, evidence_key(cell));
  const std::string opening = sha256(probes);
  if (!note || !note->text.starts_with(opening) || !note->inputs.why_stale(tools_).empty())
    return std::nullopt;
  return note->text.substr(opening.size());
}

std::string Executor::awaited_by(const Action& probe) const {
  // Each input is asked, since the trouble of any of them ends the cell.
  const auto is_new = [&](std::optional<ActionId> id) {
    return id && !input(id).artifact && !input(id).column;
  };
  const bool extension = is_new(probe.inputs.binary);
  const bool torch = is_new(probe.inputs.torch);
  const bool baseline_extension = is_new(probe.baseline.binary);
  const bool baseline_torch = is_new(probe.baseline.torch);
  if (torch) return "its torch is new";
  if (extension) return "its extension is new";
  if (baseline_extension || baseline_torch) return "its baseline is new";
  return awaits_dependency(probe) ? "what it depends on is new" : "";
}

bool Executor::gather_evidence(const Action& action, ActionResult& result, bool may_probe, Cell& cell,
                               Evidence& evidence) {
  evidence.obstacle = action.slot.obstacle ? action.slot.obstacle : result.obstacle;
  if (evidence.obstacle) return true;
  if (options_.dry || is_surveying_) result.to_do = awaited_by(action);
  if (!result.to_do.empty()) return false;

  cell.log = log_of(graph_[required_input(action.inputs.binary)]);
  const Artifact& artifact = *input(action.inputs.binary).artifact;
  cell.binary = artifact.sha256;
  if (artifact.build && artifact.build->failed) {
    evidence = {
        .build = artifact.build, .package = artifact.metadata.name, .output = artifact.build->first_error};
    return true;
  }
  cell.log = log_of(graph_[required_input(action.inputs.torch)]);
  if (const ReadyColumn& column = *input(action.inputs.torch).column; !column.torch.failure.empty()) {
    if (!options_.dry) evidence = prober_.broken_torch_evidence(column);
    evidence.package = artifact.metadata.name;
    evidence.build = artifact.build;
    return true;
  }

  cell.log = log_of(action);
  const PinnedCell pinned = pin_cell(action);
  std::string why_stale;
  if (may_probe) {
    evidence = probe_and_keep(action, pinned);
  } else if (auto known = options_.fresh ? std::nullopt : cached_evidence(pinned, why_stale)) {
    evidence = std::move(*known);
    cell.cached = true;
    if (!options_.dry) write_file(cell.log, evidence.output);
  } else if (!why_stale.empty()) {
    result.to_do = why_stale;
    return false;
  } else {
    result.to_do = options_.fresh ? "--fresh" : tools_.cache.why_missing(action.name, pinned.key);
    return false;
  }
  evidence.build = artifact.build;
  const PinnedColumn& column = *input(action.inputs.torch).pinned_column;
  evidence.installed =
      describe_installed(column.column.kind == ColumnKind::conda ? Packages() : column.packages,
                         options_.dry ? Packages() : prober_.additions_to_run(pinned), pinned.indexes);
  for (const ActionId id : action.inputs.dependencies)
    cell.depends_on.push_back(grid_.rows[graph_[id].slot.row].name);
  return true;
}

std::string Executor::step_cell(const Action& action, ActionResult& result, bool may_probe,
                                const CellSink& sink) {
  const Stopwatch watch;
  Cell cell = grid_.cell(action.slot);
  Evidence evidence;
  try {
    if (!gather_evidence(action, result, may_probe, cell, evidence)) return {};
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
