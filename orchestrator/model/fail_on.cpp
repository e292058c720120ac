#include "model/fail_on.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace matrix {
namespace {

constexpr const char* all_warnings = "warnings";

/// Removes the warnings with these ids from the list, and returns them.
std::vector<Cause> take_counted(const CauseIds& ids, std::vector<Cause>& warnings) {
  const auto counted = std::ranges::stable_partition(
      warnings, [&](const Cause& one) { return std::ranges::count(ids, one.id) == 0; });
  std::vector<Cause> taken(counted.begin(), counted.end());
  warnings.erase(counted.begin(), counted.end());
  for (Cause& cause : taken)
    cause.evidence.emplace_back("This is a warning that fail-on counts as a failure");
  return taken;
}

}  // namespace

CauseIds read_fail_on(const Strings& words) {
  CauseIds ids;
  for (const std::string& list : words) {
    for (const std::string& word : list.empty() ? Strings{""} : split(list, ',')) {
      for (const std::string& name : trim(word) == all_warnings ? cause_names() : Strings{trim(word)}) {
        const std::optional<CauseId> id = parse_cause_id(name);
        if (!id) {
          Strings known = cause_names();
          known.emplace_back(all_warnings);
          throw BadInput(fmt::format("fail-on takes causes or '{}', and '{}' is neither; did you mean '{}'?",
                                     all_warnings, name, nearest(name, known)));
        }
        ids.push_back(*id);
      }
    }
  }
  return ids;
}

bool apply_fail_on(const CauseIds& ids, Cell& cell) {
  if (cell.state != State::pass && cell.state != State::links && cell.state != State::unknown) return false;
  const std::vector<Cause> causes = take_counted(ids, cell.warnings);
  if (causes.empty()) return false;
  cell.state = State::fail;
  cell.partial = cell.flaky = false;
  cell.detail = causes.front().summary;
  cell.cause = causes.front();
  cell.also.assign(causes.begin() + 1, causes.end());
  return true;
}

void apply_fail_on(const CauseIds& ids, Findings& findings) {
  std::ranges::move(take_counted(ids, findings.warnings), std::back_inserter(findings.findings));
}

}  // namespace matrix
