#include "diagnose/explain.hpp"

#include <unistd.h>

#include <iostream>

#include "cli/findings.hpp"
#include "cli/output.hpp"
#include "cli/places.hpp"
#include "commands/doctor.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

struct Arguments : Places {
  std::string python;
};

int execute(const Arguments& arguments) {
  if (isatty(STDIN_FILENO) != 0) tell("Paste the error, then press Ctrl-D.");
  const std::string text(std::istreambuf_iterator<char>(std::cin), {});
  if (trim(text).empty()) throw BadInput("there is nothing to explain: give the error on standard input");
  const Toolbox tools(arguments.cache);
  Findings found = explain_text(text);
  if (!arguments.python.empty()) {
    catch_interrupts();
    found = settle(found, examine_environment(tools, {.python = arguments.python, .complaint = text}));
  }
  emit_findings(found, tools.runner.secrets(), arguments.json, "");
  return found.findings.front().id == "unknown" ? 0 : 1;
}

}  // namespace

Subcommand explain_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"explain", "Say what an error on standard input proves, and what it leaves open",
          "python train.py 2>&1 | matrix explain --python python",
          arguments->options({
              {"--python", &arguments->python, "PYTHON", "The interpreter or environment to settle it with"},
          }),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
