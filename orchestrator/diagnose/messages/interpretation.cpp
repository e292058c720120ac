#include "diagnose/messages/interpretation.hpp"

#include "diagnose/wording.hpp"

namespace matrix::messages {
Interpretation::Interpretation(const std::string& fact) { proves(fact); }

Interpretation& Interpretation::proves(const std::string& fact) {
  if (!fact.empty()) evidence_.push_back({fact, true});
  return *this;
}

Interpretation& Interpretation::notes(std::string line) {
  evidence_.push_back({std::move(line)});
  return *this;
}

Interpretation& Interpretation::suggests(CauseId id, std::string summary, std::string fix) {
  causes_.push_back({.id = id,
                     .summary = std::move(summary),
                     .fix = fix.empty() ? std::string(traits_of(id).default_fix) : std::move(fix)});
  return *this;
}

Cause Interpretation::likeliest() const {
  Cause cause = causes_.front();
  for (const Fact& fact : evidence_) cause.evidence.push_back(fact.text);
  return cause;
}

Findings Interpretation::finish() const {
  Findings answer{.findings = causes_};
  Strings& evidence = answer.findings.front().evidence;
  for (const Fact& fact : evidence_)
    evidence.push_back((fact.is_proven ? "The text proves: " : "") + fact.text);
  Strings ids;
  for (const Cause& cause : causes_) append_once(ids, to_string(cause.id));
  if (ids.size() > 1) evidence.push_back(fmt::format("It leaves open: {}. {}", listed(ids), ask_doctor));
  return answer;
}

}  // namespace matrix::messages
