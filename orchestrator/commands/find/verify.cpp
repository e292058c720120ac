#include "commands/find/verify.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/environment/examination.hpp"
#include "spec/recipe_file.hpp"

namespace matrix {

Verification verify(const CheckServices& services, const Interpreter& python, Solution& solution,
                    KnownFailures& known_failures) {
  const Toolbox& tools = services.tools;
  services.listener(Event::note("installing " + join(solution.install, " ")));
  ExaminationOptions options{.machine = services.machine().stated};
  Strings requirements = solution.install;
  for (const std::string& pin : solution.install) {
    const std::string name = required_name(pin);
    options.imported.push_back(name);
    if (std::optional<Recipe> recipe = shipped_recipe_for(name)) {
      append(requirements, recipe->requirements);
      options.recipes.emplace(name, std::move(*recipe));
    }
  }
  const Entry scratch = tools.cache.scratch();
  const ScratchFolder folder;
  options.python = scratch.path / "env/bin/python";
  run_uv(tools, uv_command(tools, {"venv", "--python", python.facts.executable, scratch.path / "env"}));
  run_uv(tools,
         solution.indexes.command(tools, {"pip", "install", "--python", options.python, "--requirements",
                                          write_requirements(folder, "in.txt", requirements)}));

  EnvironmentReport report = examine_packages(tools, services.analyzer, options);
  Verification result{.not_judged = report.findings.not_judged};
  for (PackageReport& one : report.packages) {
    const std::string pin = normal_name(one.evidence.package) + "==" + one.evidence.version;
    const bool is_torch = one.evidence.package == "torch";
    const Compatibility compatibility = one.verdict.compatibility();
    if (one.verdict.state == State::unavailable) result.not_judged.push_back(pin + ": " + one.verdict.detail);
    if (compatibility == Compatibility::incompatible || compatibility == Compatibility::needs_other_gpu) {
      const Cause& cause = one.verdict.causes.front();
      services.listener(Event::note(fmt::format("{} fails there: {}", pin, cause.summary)));
      // What is wrong with torch is wrong with each package, and none of them is to blame.
      if (!result.failed) known_failures.emplace(std::pair(solution.torch, is_torch ? "" : pin), cause);
      result.failed = true;
    }
    const auto cell = std::ranges::find(solution.cells, pin, &Cell::extension);
    if (cell != solution.cells.end() && one.verdict.state == State::pass)
      record(std::move(one.verdict), *cell);
  }
  return result;
}

}  // namespace matrix
