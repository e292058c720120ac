#include "commands/doctor.hpp"

#include <fmt/format.h>

#include "cli/findings.hpp"
#include "cli/places.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

struct Arguments : Places {
  DoctorOptions visit;
};

int execute(const Arguments& arguments) {
  const Toolbox tools(arguments.cache);
  catch_interrupts();
  const Findings found = examine_environment(tools, arguments.visit);
  const std::string warnings = counted(found.warnings.size(), "warning");
  emit_findings(
      found, tools.runner.secrets(), arguments.json,
      found.findings.empty()
          ? fmt::format(
                "No finding, {}. That is not yet a pass: nothing was called. `matrix run` tests that.",
                warnings)
          : fmt::format("{}, {}.", counted(found.findings.size(), "finding"), warnings));
  return found.findings.empty() ? 0 : 1;
}

}  // namespace

Subcommand doctor_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"doctor", "Say what is broken in an existing environment, and how to mend it",
          "matrix doctor ~/envs/train",
          arguments->options({
              {"python", &arguments->visit.python, "PYTHON",
               "An interpreter or an environment (the python on PATH)"},
              {.names = "--library",
               .target = &arguments->visit.libraries,
               .value_name = "PATH",
               .help = "Also examine and load this file from outside the environment; may be repeated",
               .repeated = true},
          }),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
