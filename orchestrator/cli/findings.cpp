#include "cli/findings.hpp"

#include <fmt/format.h>

#include "cli/output.hpp"
#include "model/json.hpp"
#include "reports/printable.hpp"

namespace matrix {

void emit_findings(const Findings& findings, const Secrets& secrets, bool json, const std::string& closing) {
  if (json) return emit(mask_json(secrets, to_json_text(findings, JsonLayout::indented)) + "\n");
  const Terminal terminal = output_terminal();
  Strings parts;
  if (!findings.examined.empty()) {
    parts.push_back(printable(fmt::format("Examined:\n  {}\n", join(findings.examined, "\n  "))));
  }
  for (const Cause& cause : findings.findings) parts.push_back(cause_report(cause, terminal));
  if (!findings.warnings.empty()) parts.emplace_back("Warnings:\n");
  for (const Cause& cause : findings.warnings) parts.push_back(cause_report(cause, terminal));
  if (!closing.empty()) parts.push_back(closing + "\n");
  emit(secrets.mask(join(parts, "\n")));
}

}  // namespace matrix
