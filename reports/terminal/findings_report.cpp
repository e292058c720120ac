#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/findings.hpp"
#include "reports/printable.hpp"
#include "reports/terminal/screen.hpp"

namespace matrix {
namespace {

void write_warnings(Screen& screen, const std::vector<Cause>& warnings) {
  std::set<CauseId> told;
  screen.gap();
  for (const Cause& warning : warnings) {
    if (!screen.brief()) {
      screen.cause({"warning: " + to_string(warning.id), TextStyle::yellow}, warning);
    } else if (told.insert(warning.id).second) {
      screen.paragraph(0, {fmt::format("{}: {}", to_string(warning.id), warning.summary)},
                       {"warning: ", TextStyle::yellow});
    }
  }
}

void write_scope(Screen& screen, const Findings& findings) {
  screen.gap();
  for (const std::string& line : findings.not_judged)
    screen.paragraph(0, {line}, {"no verdict: ", TextStyle::yellow});
  if (findings.machine)
    screen.paragraph(0, {findings.machine->text(), TextStyle::faint}, {"machine: ", TextStyle::faint});
  if (findings.examined.empty()) return;
  // "No finding" says little without what was examined.
  if (screen.brief() && !findings.findings.empty())
    return screen.paragraph(0, {"--verbose shows the evidence, and what was examined.", TextStyle::faint});
  screen.paragraph(0, {"Examined:", TextStyle::bold});
  for (const std::string& one : findings.examined) screen.path(2, "", one);
}

/// The finding with its advice, but without the command if the plan has that.
Cause without_plan(Cause cause, const Findings& findings) {
  if (!cause.command.empty() && contains(findings.command, cause.command) &&
      cause.fix.ends_with(": " + cause.command))
    cause.fix.replace(cause.fix.size() - cause.command.size() - 2, std::string::npos, ".");
  return cause;
}

void write_plan(Screen& screen, const std::string& command, const std::string& title) {
  if (command.empty()) return;
  screen.gap();
  screen.paragraph(0, {title, TextStyle::bold});
  screen.whole(2, command);
}

void write_plan(Screen& screen, const Findings& findings) {
  const auto is_mended = [&](const Cause& one) {
    return !one.command.empty() && contains(findings.command, one.command);
  };
  const auto mended = static_cast<std::size_t>(std::ranges::count_if(findings.findings, is_mended));
  write_plan(screen, findings.command,
             mended == findings.findings.size() ? "The plan:"
                                                : fmt::format("The plan, which mends {} of them:", mended));
}

}  // namespace

std::string plan_report(const Findings& findings, const Terminal& terminal) {
  Screen screen(terminal);
  std::set<std::string> told;
  for (const Cause& cause : findings.findings) {
    if (!told.insert(cause.fix).second) continue;
    if (findings.findings.size() + findings.warnings.size() > 1) {
      screen.line(0, {{shortened(to_string(cause.id) + ": " + printable(cause.summary), screen.width()),
                       TextStyle::faint}});
    }
    screen.fix(2, without_plan(cause, findings));
  }
  write_plan(screen, findings);
  return '\n' + screen.take();
}

std::string doctor_report(const Findings& findings, const Terminal& terminal) {
  Screen screen(terminal);
  const std::string warnings = counted(findings.warnings.size(), "warning");
  if (findings.findings.empty() && !findings.not_judged.empty()) {
    screen.paragraph(
        0, {fmt::format("No finding, {}, but not all could be judged.", warnings), TextStyle::bold});
  } else if (findings.findings.empty()) {
    screen.paragraph(
        0,
        {fmt::format("No finding, {}. That is not yet a pass: nothing was called. `matrix run` tests that.",
                     warnings),
         TextStyle::bold});
  } else {
    screen.paragraph(0, {fmt::format("{}, {}.", counted(findings.findings.size(), "finding"), warnings),
                         TextStyle::bold_red});
  }
  for (const Cause& cause : findings.findings)
    screen.cause({to_string(cause.id), TextStyle::bold}, without_plan(cause, findings), !screen.brief());
  write_warnings(screen, findings.warnings);
  write_scope(screen, findings);
  write_plan(screen, findings);
  return screen.take();
}

std::string explanation_report(const Findings& findings, const Terminal& terminal) {
  Screen screen(terminal);
  for (const Cause& cause : findings.findings) {
    // From the text alone, the first cause's evidence is the answer: what is proven, and what is left open.
    const bool is_answer = findings.examined.empty() && &cause == findings.findings.data();
    screen.cause({to_string(cause.id), TextStyle::bold}, without_plan(cause, findings),
                 is_answer || !screen.brief());
  }
  write_warnings(screen, findings.warnings);
  write_scope(screen, findings);
  write_plan(screen, findings.command, "The plan:");
  return screen.take();
}

}  // namespace matrix
