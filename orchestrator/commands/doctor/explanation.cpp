#include <algorithm>
#include <utility>

#include "commands/doctor/doctor.hpp"
#include "commands/doctor/pasted_set.hpp"
#include "commands/doctor/refusal_plan.hpp"
#include "diagnose/explain.hpp"
#include "services/host/machine.hpp"
#include "session/services.hpp"

namespace matrix {
namespace {

bool is_refusal(const Findings& found) {
  const CauseId id = found.findings.front().id;
  return id == CauseId::pin_conflict || id == CauseId::no_wheel;
}

/// What the text says, together with the verdicts on the versions that it gives.
Findings with_verdicts(Findings from_text, Findings of_set) {
  const auto is_suggested = [&](const Cause& cause) {
    return std::ranges::count(from_text.findings, cause.id, &Cause::id) > 0;
  };
  const bool is_silent = from_text.findings.front().id == CauseId::unknown;
  if (!of_set.findings.empty() && is_silent) return of_set;
  if (std::ranges::any_of(of_set.findings, is_suggested)) return merge_findings(from_text, std::move(of_set));
  // The code that misses a Python name need not be among the versions in the text.
  if (!of_set.examined.empty() && of_set.findings.empty() &&
      from_text.findings.front().id != CauseId::python_api)
    from_text.findings.front().evidence.emplace_back(
        "The published files of the versions in the text fit together");
  if (of_set.findings.empty()) of_set.examined.clear();
  of_set.findings.insert(of_set.findings.begin(), from_text.findings.begin(), from_text.findings.end());
  return of_set;
}

}  // namespace

Unmasked<Findings> explain_error_text(const DoctorOptions& options, const Listener& listener) {
  const std::string& text = options.error_text;
  if (trim(text).empty()) throw BadInput("there is nothing to explain: give the error on standard input");
  const TorchDb torches = TorchDb::shipped_and_own();
  Findings found = explain_text(text, [&](const std::string& symbol) {
    if (symbol.starts_with("torch.")) return torches.releases_having(symbol).text();
    return torches.releases_exporting(symbol, detect_machine().cpu).text();
  });
  if (!options.python.empty()) found = merge_findings(found, examine_environment(options, listener).result);
  const PastedSet set = pasted_set(text, torches);
  const bool may_ask =
      options.python.empty() && !set.is_macos && lookup(own_environment(), "MATRIX_NO_SEARCH").empty();
  if (!may_ask || (!is_refusal(found) && !set.can_be_judged()))
    return {std::move(found), Toolbox(options.cache).runner.secrets()};

  MatrixOptions places{{options}};
  places.missing_python = MissingPython::substitute;
  places.machine = set.listing.machine;
  Services owner(places, {}, listener);
  const CheckServices services = owner.for_checks();
  if (is_refusal(found)) {
    add_plan_for_refusal(services, text, set, found);
  } else {
    found = with_verdicts(std::move(found), judge_pasted_set(services, set));
  }
  return {std::move(found), owner.secrets()};
}

}  // namespace matrix
