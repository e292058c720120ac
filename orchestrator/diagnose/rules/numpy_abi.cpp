#include "diagnose/rules/rules.hpp"
#include "fixes/torch_needs.hpp"

namespace matrix::rules {
namespace {

std::string newer_numpy() { return Installer().command({.requirements = {"numpy"}, .upgrade = true}); }
std::string first_numpy() { return Installer().command({{"numpy<2"}}); }

/// The limit that this torch has on NumPy, if the installed NumPy is outside it; otherwise empty.
std::string limit_missed(const TorchFacts& torch) {
  for (const std::string& text : needs_of_torch(torch.version).to_run) {
    const Requirement limit = Requirement::lenient(text);
    if (limit.name == "numpy" && Version::parse(torch.numpy) && !limit.specifier.admits(torch.numpy))
      return text;
  }
  return {};
}

Cause unusable_numpy(const Evidence& evidence, std::string fix) {
  const TorchFacts& torch = evidence.torch;
  return {.id = CauseId::numpy_abi,
          .summary = fmt::format("{} cannot use NumPy {}: it was built for another.", torch_name(evidence),
                                 torch.numpy),
          .evidence = {torch.numpy_failure.empty()
                           ? "It imports, with a warning, and then Tensor.numpy() and torch.from_numpy() fail"
                           : "torch.ones(1).numpy() raises " + first_line(torch.numpy_failure)},
          .fix = std::move(fix)};
}

}  // namespace

const std::initializer_list<std::string_view> numpy_complaints{"compiled using NumPy 1.x",
                                                               "_ARRAY_API not found",
                                                               "numpy.dtype size changed",
                                                               "numpy.ndarray size changed",
                                                               "module compiled against API version",
                                                               "module compiled against ABI version",
                                                               "compiled against NumPy C-API version",
                                                               "multiarray failed to import"};

Finding numpy_abi(const Situation& situation) {
  const std::string& numpy = situation.evidence.torch.numpy;
  Strings facts = lines_with(situation.probe_output, numpy_complaints);
  // An old torch prints such a complaint whenever it is imported beside NumPy 2, and carries on.
  const bool failed_on_it = std::ranges::any_of(situation.failed_probes, [](const ProbeEvidence* probe) {
    return probe->raised && (!lines_with(probe->raised->message, numpy_complaints).empty() ||
                             contains(probe->raised->message, "Numpy is not available"));
  });
  if (facts.empty() || !failed_on_it || numpy.empty()) return {};
  facts.push_back(fmt::format("NumPy {} is installed", numpy));
  const bool too_old = numpy.starts_with("1.") || contains(situation.probe_output, "against API version");
  return Cause{
      .id = CauseId::numpy_abi,
      .summary = fmt::format("A module was built for another NumPy than {}.", numpy),
      .evidence = facts,
      .fix = too_old ? fmt::format("Install a newer NumPy ({}), or rebuild against this one.", newer_numpy())
                     : fmt::format("Install NumPy 1 ({}), or rebuild against NumPy 2.", first_numpy())};
}

Finding numpy_of_torch(const Situation& situation) {
  const Evidence& evidence = situation.evidence;
  // Where torch was imported, that has shown whether it can use NumPy.
  if (evidence.package != "torch" ||
      (evidence.torch.numpy_failure.empty() &&
       (evidence.depth != Depth::linked || limit_missed(evidence.torch).empty())))
    return {};
  return unusable_numpy(evidence,
                        evidence.torch.numpy.starts_with("1.")
                            ? "Install a newer NumPy: " + newer_numpy()
                            : fmt::format("Install NumPy 1 ({}), or torch 2.3 or later.", first_numpy()));
}

Finding warn_of_torchs_numpy(const Situation& situation) {
  const Evidence& evidence = situation.evidence;
  // A set has a cell for torch itself, which fails for this. A matrix has none.
  if (evidence.depth != Depth::probed) return {};
  const std::string limit = limit_missed(evidence.torch);
  if (limit.empty() && evidence.torch.numpy_failure.empty()) return {};
  return unusable_numpy(evidence,
                        fmt::format("Give this torch's entry in the matrix file `requires: ['{}']`.",
                                    limit.empty() ? "numpy!=" + evidence.torch.numpy : limit));
}

}  // namespace matrix::rules
