#include "diagnose/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "abi/library_names.hpp"
#include "diagnose/diagnose.hpp"
#include "diagnose/gpu_code.hpp"
#include "diagnose/loader_error.hpp"
#include "diagnose/probe_causes.hpp"
#include "diagnose/rules/rules.hpp"
#include "diagnose/situation.hpp"
#include "gpu/coverage.hpp"

namespace matrix {
namespace {

constexpr std::size_t excerpt_lines = 30;
constexpr std::size_t excerpt_bytes = 4000;
constexpr std::size_t detail_bytes = 400;

/// Why torch did not import, and why files that the package needs never loaded.
Strings load_errors(const Evidence& evidence) {
  Strings errors{evidence.torch.failure};
  for (const FailedLoad& load : evidence.failed_loads) {
    if (contains(evidence.binaries, load.path) && !contains(evidence.loaded, load.path) &&
        !is_optional(load.path, evidence))
      errors.push_back(load.error);
  }
  return errors;
}

bool ran_out(const ProbeEvidence& probe) {
  return probe.ending == ProbeEnding::killed ||
         (!probe.passed && probe.raised && probe.raised->out_of_resources);
}

ProbeResult result_of(const ProbeEvidence& probe) {
  ProbeResult result{.name = probe.name,
                     .expected = probe.expected,
                     .actual = probe.actual,
                     .gpu = probe.gpu,
                     .seconds = probe.seconds,
                     .tests = probe.tests,
                     .other_failure = probe.other_failure};
  if (probe.passed && probe.timing) result.actual = probe.timing->describe();
  if (probe.ending == ProbeEnding::no_gpu) {
    result.detail = "needs a GPU";
  } else if (probe.ending == ProbeEnding::not_reached) {
    result.detail = "not reached";
  } else if (probe.passed) {
    result.state = State::pass;
  } else {
    result.state = ran_out(probe) ? State::error : State::fail;
    result.detail = first_line(probe.actual).substr(0, detail_bytes);
    if (probe.raised && probe.raised->cpp_frames) result.detail += " (with C++ frames)";
    if (!probe.failed_tests.empty() && !contains(probe.actual, probe.other_failure))
      result.detail += "; " + first_line(probe.other_failure).substr(0, detail_bytes);
  }
  return result;
}

/// What stands between this machine and a verdict, if anything does.
std::optional<NoVerdict> find_obstacle(const Evidence& evidence) {
  if (evidence.obstacle) return evidence.obstacle;
  if (!evidence.misplaced.empty()) return NoVerdict{State::error, evidence.misplaced.front()};
  for (const ProbeEvidence& probe : evidence.probes) {
    if (ran_out(probe))
      return NoVerdict{State::error, fmt::format("{}: {}", probe.name, first_line(probe.actual))};
  }
  for (const std::string& error : load_errors(evidence)) {
    if (contains_any(error, {"Cannot allocate memory", "No space left on device"})) {
      return NoVerdict{State::error, first_line(error)};
    }
  }
  return std::nullopt;
}

/// Whether a probe really reached the row: one of its binaries, or where it has none, one of its modules.
bool touched_row(const Evidence& evidence) {
  if (!evidence.binaries.empty()) {
    return std::ranges::any_of(evidence.binaries,
                               [&](const auto& file) { return contains(evidence.loaded, file); });
  }
  return std::ranges::any_of(evidence.modules, [&](const auto& module) {
    return std::ranges::any_of(evidence.roots,
                               [&](const auto& root) { return is_inside(module.second, root); });
  });
}

/// Whether the binary fails whatever the package and the host do about it.
bool is_certain(const BinaryLinkage& binary, const Evidence& evidence) {
  // A helper for torch's Python side that is no module and adds no operator may be unneeded, since later
  // torches may do its job themselves.
  if (!binary.copies_for.empty())
    return binary.registers || binary.is_module || binary.traits.pybind11.empty();
  return !binary.missing_versions.empty() || !binary.absent_libraries.empty() ||
         !other_python(binary, evidence.python).empty() ||
         std::ranges::any_of(
             binary.missing_libraries,
             [](const std::string& name) { return is_torch_library(name) || is_gpu_library(name); }) ||
         std::ranges::any_of(binary.missing, [&](const MissingSymbol& symbol) {
           return symbol.difference != SymbolDifference::unlinked && !(symbol.lazy && evidence.binds_lazily);
         });
}

/// The state and the detail that follow from the files alone. A failure without a detail later gets the
/// summary of its cause.
std::pair<State, std::string> state_from_linkage(const Situation& situation) {
  for (const BinaryLinkage* binary : situation.blocking) {
    if (is_certain(*binary, situation.evidence) && !situation.maybe_replaced.contains(binary))
      return {State::fail, ""};
  }
  if (rules::torch_layout(situation)) return {State::fail, ""};
  const std::optional<ImportEvidence>& imports = situation.evidence.imports;
  if (imports && std::ranges::count(imports->faults, ImportFault::Reach::certain, &ImportFault::reach) > 0)
    return {State::fail, ""};
  if (imports && !imports->native_source.empty())
    return {State::unknown,
            fmt::format(
                "it has only a source package, whose {} is compiled against torch; `matrix run` can build it",
                imports->native_source)};
  for (const BinaryLinkage* binary : situation.blocking) {
    if (!binary->unreadable.empty()) return {State::unknown, binary->unreadable};
    if (!binary->copies_for.empty())
      return {State::unknown, "it has helpers for other torches only, and may do without"};
    if (situation.maybe_replaced.contains(binary))
      return {State::unknown, fmt::format("{} cannot load, and only running the package shows whether a file "
                                          "of nearly the same name takes its place",
                                          file_name(binary->path))};
    if (situation.evidence.binds_lazily && std::ranges::any_of(binary->missing, &MissingSymbol::lazy))
      return {State::unknown, "it lacks functions, but may load with RTLD_LAZY and never call them"};
  }
  if (!situation.blocking.empty())
    return {State::unknown,
            "it loads only if the package or the host brings what it does not find by itself"};
  if (situation.working.empty() && imports && !imports->unjudged.empty())
    return {State::unknown, imports->unjudged};
  if (situation.working.empty() && !imports && situation.evidence.package != "torch")
    return {State::unknown, "it has no binary to check"};
  return {State::links, ""};
}

std::pair<State, std::string> decide_state(const Situation& situation, std::vector<ProbeResult>& probes) {
  const Evidence& evidence = situation.evidence;
  if (evidence.build && evidence.build->failed)
    return {State::build_failed, first_line(evidence.build->first_error)};
  if (!evidence.torch.failure.empty()) {
    return {State::fail, "import torch fails: " + last_lines(trim(evidence.torch.failure), 1)};
  }
  if (situation.fatal != nullptr && !probes.empty()) {
    const std::string& error = situation.fatal->error;
    const std::string detail = error.starts_with('/')
                                   ? file_name(error.substr(0, error.find(": "))) +
                                         error.substr(std::min(error.find(": "), error.size()))
                                   : error;
    // The package may have carried on, but the probe that met the error did not do its job.
    const auto met = std::ranges::find_if(evidence.probes, [&](const ProbeEvidence& probe) {
      return contains(probe.refused, situation.fatal->path);
    });
    ProbeResult& probe =
        *(probes.begin() + (met == evidence.probes.end() ? 0 : met - evidence.probes.begin()));
    if (probe.state != State::fail) {
      probe.state = State::fail;
      probe.actual = probe.detail = "a load error was swallowed: " + detail;
    }
    return {State::fail, detail};
  }
  if (!probes.empty() && probes.front().state == State::fail) {
    // The loader's own account of a damaged file may be no more than SIGBUS.
    for (const BinaryLinkage& binary : evidence.linkage.binaries) {
      if (!binary.unreadable.empty() && !contains(evidence.loaded, binary.path))
        return {State::fail, fmt::format("{}; {}", probes.front().detail, binary.unreadable)};
    }
  }
  for (const ProbeResult& probe : probes) {
    if (probe.state == State::fail) return {State::fail, fmt::format("{}: {}", probe.name, probe.detail)};
  }
  if (!evidence.borrowed.empty()) {
    return {State::fail,
            "it loads only with a library from where it was built: " + evidence.borrowed.front()};
  }
  const bool touched = touched_row(evidence);
  if (const auto shadow = touched ? std::nullopt : find_shadow(evidence))
    return {State::fail, fmt::format("{} was imported from {}", shadow->package, shadow->imported)};
  if (evidence.depth != Depth::probed) return state_from_linkage(situation);
  if (std::ranges::count(evidence.probes, ProbeEnding::not_reached, &ProbeEvidence::ending) > 0) {
    return {State::error, "the agent stopped before it had run every probe"};
  }
  if (!touched)
    return {State::error, "no probe loaded a compiled file of the extension, so nothing was tested"};
  return {State::pass, ""};
}

/// Fails the verdict for what the machine lacks. Returns the verdict's earlier causes that were never proven.
std::vector<Cause> add_machine_causes(const Situation& situation, Verdict& verdict) {
  std::vector<Cause> found = find_machine_causes(situation);
  if (found.empty() || verdict.state == State::error || verdict.state == State::build_failed) return {};
  const auto is_among = [](const std::vector<Cause>& causes) {
    return [&causes](const Cause& one) { return std::ranges::count(causes, one.id, &Cause::id) > 0; };
  };
  if (verdict.state == State::fail) {
    std::erase_if(found, is_among(verdict.causes));
    verdict.causes.insert(verdict.causes.end(), found.begin(), found.end());
    return {};
  }
  verdict.state = State::fail;
  verdict.detail = found.front().summary;
  std::erase_if(verdict.causes, is_among(found));
  return std::exchange(verdict.causes, std::move(found));
}

/// The library of the GPU's driver for want of which a load failed; empty if none did.
std::string missing_driver(const Evidence& evidence) {
  for (const std::string& text : load_errors(evidence)) {
    const std::optional<LoaderError> error = find_loader_error(text);
    if (error && is_driver_library(file_name(error->subject))) return file_name(error->subject);
  }
  return {};
}

/// The evidence that `check` would have had: no probe has run, and the driver is taken to be there.
Evidence as_if_only_linked(Evidence evidence) {
  evidence.depth = Depth::linked;
  evidence.probes.clear();
  evidence.failed_loads.clear();
  evidence.entered.clear();
  evidence.loaded.clear();
  for (BinaryLinkage& binary : evidence.linkage.binaries) {
    std::ranges::copy_if(binary.missing_libraries, std::back_inserter(binary.driver_libraries),
                         is_driver_library);
    std::erase_if(binary.missing_libraries, is_driver_library);
    binary.preloaded.clear();
  }
  return evidence;
}

/// A rebuild of a release, such as conda-forge's 1.12.0.post2, counts as that release.
bool declares_its_torch(const Evidence& evidence) {
  const std::string& version = evidence.torch.version;
  return allows_torch(evidence.declared_torch, version) ||
         allows_torch(evidence.declared_torch, version.substr(0, version.find(".post")));
}

/// The verdict for a machine like the one that the evidence is from, even if that lacks a GPU driver.
Verdict judge_as_seen(const Evidence& evidence) {
  Verdict verdict{.excerpt = last_lines(evidence.output, excerpt_lines),
                  .declared = declares_its_torch(evidence)};
  std::ranges::transform(evidence.probes, std::back_inserter(verdict.probes), result_of);
  if (const auto obstacle = find_obstacle(evidence)) {
    verdict.state = obstacle->state;
    verdict.detail = obstacle->reason;
    return verdict;
  }
  const Situation situation(evidence);
  std::tie(verdict.state, verdict.detail) = decide_state(situation, verdict.probes);
  if (is_failure(verdict.state) || (verdict.state == State::unknown && !situation.blocking.empty())) {
    verdict.causes = find_causes(situation);
    find_probe_causes(evidence, verdict.probes, verdict.causes);
    if (verdict.detail.empty()) verdict.detail = verdict.causes.front().summary;
  }
  const std::vector<Cause> doubts = add_machine_causes(situation, verdict);
  verdict.warnings = find_warnings(situation, verdict.causes);
  verdict.warnings.insert(verdict.warnings.begin(), doubts.begin(), doubts.end());
  const GpuBuild own = extension_build(situation);
  const GpuBuild torch = torch_build(situation);
  verdict.gpu = coverage_of(own.code, own.cuda, platform_of_torch(situation), evidence.machine.gpus);
  verdict.torch_gpu =
      coverage_of(torch.code, torch.cuda, platform_of_torch(situation), evidence.machine.gpus);
  if (verdict.state == State::pass) {
    // A suite that passes without a GPU has run none of the package's kernels, whether or not it says so.
    verdict.partial = std::ranges::any_of(evidence.probes, [&](const ProbeEvidence& probe) {
      return probe.ending == ProbeEnding::no_gpu ||
             (probe.without_gpu && (probe.skipped_for_gpu > 0 || verdict.gpu.has_value()));
    });
    verdict.flaky = evidence.tries > 1;
    verdict.excerpt.clear();
  }
  return verdict;
}

}  // namespace

std::optional<ShadowedPackage> find_shadow(const Evidence& evidence) {
  for (const auto& [module, file] : evidence.modules) {
    const std::string package = module.substr(0, module.find('.'));
    Strings homes;
    if (package == "torch" && !evidence.torch.folder.empty()) homes.push_back(evidence.torch.folder);
    for (const std::string& root : evidence.roots) {
      if ((file_name(root) + '.').starts_with(package + '.')) homes.push_back(root);
    }
    const auto holds = [path = file](const std::string& home) { return is_inside(path, home); };
    if (!homes.empty() && file.starts_with('/') && std::ranges::none_of(homes, holds))
      return ShadowedPackage{package, file, homes.front()};
  }
  return std::nullopt;
}

Verdict judge(const Evidence& evidence) {
  Verdict verdict = judge_as_seen(evidence);
  const std::string driver = find_obstacle(evidence) ? "" : missing_driver(evidence);
  if (driver.empty()) return verdict;
  // The probes say nothing without the driver, but a fault that the files prove is there on any machine.
  Verdict of_files = evidence.torch.failure.empty() ? judge_as_seen(as_if_only_linked(evidence)) : Verdict();
  if (of_files.state != State::fail) {
    verdict.state = State::unavailable;
    verdict.detail = "needs a GPU driver: there is no " + driver;
    verdict.partial = verdict.flaky = false;
    return verdict;
  }
  of_files.probes = std::move(verdict.probes);
  for (ProbeResult& probe : of_files.probes) {
    if (probe.state == State::fail) probe.cause = of_files.causes.front().id;
  }
  return of_files;
}

void record(Verdict verdict, Cell& cell) {
  cell.state = verdict.state;
  cell.detail = std::move(verdict.detail);
  cell.probes = std::move(verdict.probes);
  cell.gpu = std::move(verdict.gpu);
  cell.torch_gpu = std::move(verdict.torch_gpu);
  cell.partial = verdict.partial;
  cell.flaky = verdict.flaky;
  cell.declared = verdict.declared;
  cell.excerpt =
      verdict.excerpt.substr(verdict.excerpt.size() - std::min(verdict.excerpt.size(), excerpt_bytes));
  if (!is_verdict(cell.state) && cell.state != State::unknown) return;
  cell.warnings = std::move(verdict.warnings);
  for (Cause& cause : verdict.causes) {
    if (cell.state == State::unknown) {
      cell.warnings.insert(cell.warnings.begin() + (&cause - verdict.causes.data()), std::move(cause));
    } else if (cell.cause) {
      cell.also.push_back(std::move(cause));
    } else {
      cell.cause = std::move(cause);
    }
  }
}

bool is_repeatable(const Evidence& evidence, const Verdict& verdict) {
  const auto ran_late = [](const ProbeEvidence& probe) {
    return probe.ending == ProbeEnding::timed_out || (probe.timing && probe.timing->is_slow());
  };
  return (verdict.state == State::pass || verdict.state == State::fail) && !verdict.flaky &&
         std::ranges::none_of(evidence.probes, ran_late);
}

}  // namespace matrix
