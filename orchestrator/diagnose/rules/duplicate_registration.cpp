#include "diagnose/rules/rules.hpp"

namespace matrix::rules {

const std::initializer_list<std::string_view> registration_complaints{
    "Only a single TORCH_LIBRARY can be used",
    "with the same name and overload name multiple times",
    "Tried to register multiple backend fallbacks",
    "Key already registered",
    "\" is already registered!",
    "Ensure that registration with torch::class_ is only called once"};

Finding duplicate_registration(const Situation& situation) {
  Strings facts = lines_with(situation.probe_output, registration_complaints);
  if (facts.empty()) return {};
  Strings loaded;
  for (const BinaryLinkage* binary : situation.working) {
    if (binary->uses_torch) loaded.push_back(short_path(binary->path, situation.evidence));
  }
  if (!loaded.empty()) facts.push_back("Loaded from the package: " + listed(loaded));
  return Cause{
      .id = CauseId::duplicate_registration,
      .summary = "An operator, a namespace or a type is registered twice.",
      .evidence = facts,
      .fix =
          "Load only one copy of the library. Where two libraries share a namespace, give all but one "
          "TORCH_LIBRARY_FRAGMENT; where torch now has the same name, drop the extension's."};
}

Finding warn_of_shared_namespaces(const Situation& situation) {
  for (const Clash& clash : situation.evidence.clashes) {
    if (clash.kind != Clash::Kind::shared_namespace) continue;
    return Cause{
        .id = CauseId::duplicate_registration,
        .summary = fmt::format(
            "{} and {} both register the operator namespace {}, so a process that loads both aborts.",
            clash.package, clash.other, listed(clash.items, 3)),
        .evidence = {fmt::format("Each has TORCH_LIBRARY({}, ...)", clash.items.front())},
        .fix =
            "Remove one of them, or never import both. In their source, all but one can use "
            "TORCH_LIBRARY_FRAGMENT."};
  }
  return {};
}

}  // namespace matrix::rules
