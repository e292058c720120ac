#include "diagnose/loader_error.hpp"
#include "diagnose/rules/rules.hpp"

namespace matrix::rules {

Finding import_order(const Situation& situation) {
  const Evidence& evidence = situation.evidence;
  const auto comes_with_torch = [&](const std::string& name) {
    return std::ranges::find(evidence.torch.libraries, name, file_name) != evidence.torch.libraries.end();
  };
  Strings facts;
  for (const FailedLoad* load : situation.load_failures) {
    const std::optional<LoaderError> error = find_loader_error(load->error);
    if (!error || error->kind != LoaderError::Kind::library) continue;
    for (const BinaryLinkage* binary : situation.blocking) {
      const auto found = binary->preloaded.find(error->subject);
      if (found == binary->preloaded.end() || !contains(evidence.torch.libraries, found->second)) continue;
      append_once(facts, fmt::format("{} needs {}, which no search path leads to; importing torch loads it",
                                     short_path(binary->path, evidence), error->subject));
    }
  }
  // A library that this torch lacks pulls in other libraries of the torch that it came from, and those are
  // not the fault.
  if (std::ranges::all_of(evidence.borrowed, comes_with_torch, file_name)) {
    for (const std::string& path : evidence.borrowed) {
      facts.push_back(
          fmt::format("It loaded {} through its search path, which is not the torch under test", path));
    }
  }
  if (facts.empty()) return {};
  return Cause{
      .id = CauseId::import_order,
      .summary = "It finds torch's libraries only when torch is imported first.",
      .evidence = facts,
      .fix =
          "Put `import torch` before the binary is loaded, in the package's __init__.py; or link it with "
          "-Wl,-rpath,'$ORIGIN/../torch/lib'."};
}

}  // namespace matrix::rules
