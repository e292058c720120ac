#include "diagnose/rules/rules.hpp"

namespace matrix::rules {
namespace {

bool has_other_key(const BinaryLinkage& binary, const BinaryTraits& torch) {
  return !binary.traits.pybind11.empty() && !torch.pybind11.empty() &&
         binary.traits.pybind11 != torch.pybind11;
}

/// A module that takes nothing from torch has no exception or type of torch's to pass on.
Binaries crossing(const Situation& situation) {
  Binaries found;
  for (const BinaryLinkage* binary : situation.working) {
    if (binary->uses_torch && has_other_key(*binary, situation.linkage.torch)) found.push_back(binary);
  }
  return found;
}

/// What a probe sees when torch's exception translator, or its registry of types, is out of reach.
bool is_symptom(const ProbeEvidence* probe) {
  if (!probe->raised) return false;
  const RaisedException& raised = *probe->raised;
  if (raised.cpp_frames) return true;
  if (raised.type.ends_with("RuntimeError") && contains(raised.message, "Caught an unknown exception"))
    return true;
  // pybind11 prints a type by its C++ name where it has no Python class for it.
  const bool about_types =
      !lines_with(raised.message, {"incompatible function arguments", "Unregistered type",
                                   "Unable to convert", "Unable to cast", "unknown base type"})
           .empty();
  return about_types && !lines_with(raised.message, {"c10::", "torch::", "at::"}).empty();
}

Cause describe(const Situation& situation, const Binaries& modules, std::string summary) {
  const Evidence& evidence = situation.evidence;
  Cause cause{.id = CauseId::pybind11_abi,
              .summary = std::move(summary),
              .fix = fmt::format(
                  "Use a torch build with the extension's key; or {}, with torch's own pybind11 headers "
                  "and its PYBIND11_* definitions, as torch.utils.cpp_extension does.",
                  rebuild_here(evidence))};
  for (const BinaryLinkage* module : modules) {
    cause.evidence.push_back(
        fmt::format("{} has {}", short_path(module->path, evidence), module->traits.pybind11));
  }
  cause.evidence.push_back(fmt::format("{} has {}", torch_name(evidence), situation.linkage.torch.pybind11));
  append(cause.evidence, provenance(situation, *modules.front()));
  return cause;
}

}  // namespace

Finding pybind11_abi(const Situation& situation) {
  const auto symptom = std::ranges::find_if(situation.failed_probes, is_symptom);
  const bool seen = symptom != situation.failed_probes.end();
  if (!situation.blocking.empty() || (!seen && situation.guard == nullptr)) return {};
  // The key changes how an exception arrives, and cannot be why torch threw one that was not wanted.
  const auto is_only_garbled = [](const ProbeEvidence* probe) {
    return !is_symptom(probe) || (probe->unwanted_exception && probe->raised && probe->raised->cpp_frames);
  };
  if (seen && std::ranges::all_of(situation.failed_probes, is_only_garbled) && torch_layout(situation))
    return {};
  Binaries modules = crossing(situation);
  if (modules.empty() && seen) {
    // The exception may come up through a sibling library.
    std::ranges::copy_if(situation.working, std::back_inserter(modules), [&](const BinaryLinkage* binary) {
      return !binary->siblings.empty() && has_other_key(*binary, situation.linkage.torch);
    });
  }
  if (modules.empty()) return {};
  Cause cause = describe(
      situation, modules,
      fmt::format("Its pybind11 key is not that of {}, so torch's exceptions and types do not cross.",
                  torch_name(situation.evidence)));
  if (seen)
    cause.evidence.push_back(
        fmt::format("The probe {}: {}", (*symptom)->name, first_line((*symptom)->actual)));
  return cause;
}

Finding warn_of_pybind11(const Situation& situation) {
  const Binaries modules = crossing(situation);
  if (modules.empty() || !situation.blocking.empty()) return {};
  return describe(
      situation, modules,
      fmt::format("Its pybind11 key is not that of {}: an error that torch raises inside it will come out "
                  "as a RuntimeError with C++ frames.",
                  torch_name(situation.evidence)));
}

}  // namespace matrix::rules
