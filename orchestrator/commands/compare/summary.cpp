#include "commands/compare/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "diagnose/wording.hpp"

namespace matrix {
namespace {

std::string about_packages(const TorchComparison& comparison, const std::string& later) {
  const std::string& first = comparison.torches.front().name;
  Strings names;
  std::size_t declared = 0;
  for (const AffectedPackage& one : comparison.broken) {
    if (one.torch != later) continue;
    names.push_back(one.extension);
    declared += one.declared ? 1 : 0;
  }
  if (names.size() == 1) {
    return fmt::format(
        "torch {} breaks {}, which links on {}{}.", later, names.front(), first,
        declared == 1 && names.front() != "torch" ? " and whose metadata allows the new torch" : "");
  }
  if (!names.empty()) {
    return fmt::format("torch {} breaks {} that link on {}; the metadata of {} allows the new torch.", later,
                       counted(names.size(), "package"), first,
                       declared == 0              ? "none"
                       : declared == names.size() ? "each"
                                                  : std::to_string(declared));
  }
  if (!comparison.not_judged.empty())
    return fmt::format("Not all could be judged; of the rest, torch {} breaks no package of {}.", later,
                       first);
  for (const AffectedPackage& one : comparison.warned) {
    if (one.torch == later) append_once(names, one.extension);
  }
  if (comparison.unbroken.empty() && comparison.broken.empty())
    return fmt::format("No package links on torch {}, so there is none for {} to break.", first, later);
  return fmt::format(
      "torch {} breaks no package that links on {}{}.", later, first,
      names.empty() ? "" : fmt::format(", but gives {} a new warning", counted(names.size(), "package")));
}

std::string about_differences(const TorchComparison& comparison, const std::string& later) {
  const std::string& first = comparison.torches.front().name;
  Strings causes;
  Strings others;
  for (const Difference& one : comparison.differences) {
    if (one.torch == later) append_once(one.affects_cpu ? causes : others, to_string(one.cause));
  }
  for (const AffectedPackage& one : comparison.broken) {
    if (one.torch == later) append_once(causes, to_string(one.cause));
  }
  if (!causes.empty())
    return fmt::format("A CPU extension of torch {} may not work on {}: {}.", first, later,
                       listed(causes, causes.size()));
  if (!comparison.not_judged.empty())
    return fmt::format("torch {} could not be compared with {} in full.", later, first);
  return fmt::format("Nothing was found that keeps a CPU extension of torch {} from working on {}{}.", first,
                     later, others.empty() ? "" : ", though the builds differ");
}

}  // namespace

std::string summary_of(const TorchComparison& comparison) {
  if (comparison.torches.size() < 2) return "The arguments all name one build of torch.";
  Strings sentences;
  for (const ComparedTorch& later : std::span(comparison.torches).subspan(1))
    sentences.push_back(
        (comparison.has_packages ? about_packages : about_differences)(comparison, later.name));
  return join(sentences, " ");
}

}  // namespace matrix
