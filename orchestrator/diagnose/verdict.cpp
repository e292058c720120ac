#include "diagnose/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace matrix {
namespace {

constexpr std::size_t excerpt_lines = 30;
constexpr std::size_t excerpt_bytes = 4000;
constexpr std::size_t detail_bytes = 400;

/// The library in the loader's "X: cannot open shared object file"; empty for any other error.
std::string absent_library(const std::string& error) {
  const std::size_t end = error.find(": cannot open shared object file");
  if (end == std::string::npos) return {};
  return file_name(error.substr(0, end).substr(error.find_last_of(" \n", end - 1) + 1));
}

/// A library that comes with a GPU's driver, which no package can bring.
bool is_driver(const std::string& library) {
  return matches_any({"libcuda.so*", "libnvidia-*", "libnvcuvid.so*", "libze_loader.so*"}, library);
}

/// A file that is absent cannot be read, so here the name has to tell.
bool is_torch_or_cuda(const std::string& library) {
  return matches_any({"libtorch.so*", "libtorch_*", "libc10*", "libcaffe2*", "libshm.so*", "libcudart*",
                      "libcublas*", "libcudnn*", "libcufft*", "libcurand*", "libcusolver*", "libcusparse*",
                      "libcupti*", "libnccl*", "libnvrtc*", "libnvJitLink*", "libnvToolsExt*", "libamdhip*"},
                     library);
}

/// The failed loads of files that the row needs and that never loaded.
std::vector<FailedLoad> own_failed_loads(const Evidence& evidence) {
  std::vector<FailedLoad> loads;
  for (const FailedLoad& load : evidence.failed_loads) {
    const bool optional = std::ranges::any_of(evidence.optional, [&](const std::string& pattern) {
      return matches(pattern, load.path) || matches("*/" + pattern, load.path);
    });
    if (!optional && contains(evidence.binaries, load.path) && !contains(evidence.loaded, load.path)) {
      loads.push_back(load);
    }
  }
  return loads;
}

bool ran_out(const ProbeEvidence& probe) {
  return probe.ending == Ending::killed || (!probe.passed && probe.raised && probe.raised->out_of_resources);
}

ProbeResult result_of(const ProbeEvidence& probe) {
  ProbeResult result{.name = probe.name,
                     .expected = probe.expected,
                     .actual = probe.actual,
                     .gpu = probe.gpu,
                     .seconds = probe.seconds};
  if (probe.passed && probe.timing) result.actual = probe.timing->describe();
  if (probe.ending == Ending::no_gpu) {
    result.detail = "needs a GPU";
  } else if (probe.ending == Ending::not_reached) {
    result.detail = "not reached";
  } else if (probe.passed) {
    result.state = State::pass;
  } else {
    result.state = ran_out(probe) ? State::error : State::fail;
    result.detail = first_line(probe.actual).substr(0, detail_bytes);
    if (probe.raised && probe.raised->cpp_frames) result.detail += " (with C++ frames)";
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
  Strings errors{evidence.torch.failure};
  for (const FailedLoad& load : own_failed_loads(evidence)) errors.push_back(load.error);
  for (const std::string& error : errors) {
    const std::string library = absent_library(error);
    if (is_driver(library))
      return NoVerdict{State::unavailable, "needs a GPU driver: there is no " + library};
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

std::pair<State, std::string> settle(const Evidence& evidence, bool require_gpu, Cell& cell) {
  if (const auto obstacle = find_obstacle(evidence)) return {obstacle->state, obstacle->reason};
  if (evidence.build && evidence.build->failed)
    return {State::build_failed, first_line(evidence.build->first_error)};
  if (!evidence.torch.failure.empty()) {
    return {State::fail, "import torch fails: " + last_lines(trim(evidence.torch.failure), 1)};
  }
  if (const auto loads = fatal_loads(evidence); !loads.empty() && !cell.probes.empty()) {
    const std::string& error = loads.front().error;
    const std::string detail = error.starts_with('/')
                                   ? file_name(error.substr(0, error.find(": "))) +
                                         error.substr(std::min(error.find(": "), error.size()))
                                   : error;
    // The package may have carried on, but its import did not do its job.
    if (std::ranges::count(cell.probes, State::fail, &ProbeResult::state) == 0 ||
        cell.probes[0].state == State::pass) {
      cell.probes[0].state = State::fail;
      cell.probes[0].actual = cell.probes[0].detail = "a load error was swallowed: " + detail;
    }
    return {State::fail, detail};
  }
  if (!cell.probes.empty() && cell.probes.front().state == State::fail) {
    // The loader's own account of a damaged file may be no more than SIGBUS.
    for (const BinaryLinkage& binary : evidence.linkage.binaries) {
      if (!binary.unreadable.empty() && !contains(evidence.loaded, binary.path))
        return {State::fail, fmt::format("{}; {}", cell.probes.front().detail, binary.unreadable)};
    }
  }
  for (const ProbeResult& probe : cell.probes) {
    if (probe.state == State::fail) return {State::fail, fmt::format("{}: {}", probe.name, probe.detail)};
  }
  if (!evidence.borrowed.empty()) {
    return {State::fail,
            "it loads only with a library from where it was built: " + evidence.borrowed.front()};
  }
  if (std::ranges::count(evidence.probes, Ending::not_reached, &ProbeEvidence::ending) > 0) {
    return {State::error, "the agent stopped before it had run every probe"};
  }
  if (!touched_row(evidence)) {
    if (const auto shadow = find_shadow(evidence))
      return {State::fail, fmt::format("{} was imported from {}", shadow->package, shadow->imported)};
    return {State::error, "no probe loaded a compiled file of the extension, so nothing was tested"};
  }
  const bool partial = std::ranges::count(evidence.probes, Ending::no_gpu, &ProbeEvidence::ending) > 0;
  if (partial && require_gpu) return {State::unavailable, "a probe needs a GPU, and this torch sees none"};
  cell.partial = partial;
  return {State::pass, ""};
}

}  // namespace

std::vector<FailedLoad> fatal_loads(const Evidence& evidence) {
  std::vector<FailedLoad> loads = own_failed_loads(evidence);
  std::erase_if(loads, [](const FailedLoad& load) {
    const bool on_symbol = contains(load.error, "undefined symbol") ||
                           matches("*version `*' not found*", load.error) ||
                           contains(load.error, "not defined in file");
    return !on_symbol && !is_torch_or_cuda(absent_library(load.error));
  });
  return loads;
}

std::optional<Shadow> find_shadow(const Evidence& evidence) {
  for (const auto& [module, file] : evidence.modules) {
    const std::string package = module.substr(0, module.find('.'));
    Strings homes;
    if (package == "torch" && !evidence.torch.folder.empty()) homes.push_back(evidence.torch.folder);
    for (const std::string& root : evidence.roots) {
      if ((file_name(root) + '.').starts_with(package + '.')) homes.push_back(root);
    }
    const auto holds = [path = file](const std::string& home) { return is_inside(path, home); };
    if (!homes.empty() && file.starts_with('/') && std::ranges::none_of(homes, holds))
      return Shadow{package, file, homes.front()};
  }
  return std::nullopt;
}

void judge(const Evidence& evidence, bool require_gpu, Cell& cell) {
  cell.probes.clear();
  cell.partial = false;
  for (const ProbeEvidence& probe : evidence.probes) cell.probes.push_back(result_of(probe));
  std::tie(cell.state, cell.detail) = settle(evidence, require_gpu, cell);
  cell.flaky = cell.state == State::pass && evidence.tries > 1;
  if (cell.state == State::pass) return;
  cell.excerpt = cell.state == State::build_failed && evidence.build
                     ? evidence.build->first_error
                     : last_lines(evidence.output, excerpt_lines);
  cell.excerpt.erase(0, cell.excerpt.size() - std::min(cell.excerpt.size(), excerpt_bytes));
}

bool is_repeatable(const Evidence& evidence, const Cell& cell) {
  const auto ran_late = [](const ProbeEvidence& probe) {
    return probe.ending == Ending::timed_out || (probe.timing && probe.timing->is_slow());
  };
  return (cell.state == State::pass || cell.state == State::fail) && !cell.flaky &&
         std::ranges::none_of(evidence.probes, ran_late);
}

}  // namespace matrix
