#include "commands/find/verify.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/environment/examination.hpp"
#include "analysis/search/install_line.hpp"
#include "services/tools/no_builds.hpp"
#include "spec/recipe_file.hpp"

namespace matrix {
namespace {

/// Does what the printed command does, with every other package held at the version that was judged.
void install_set(const Toolbox& tools, const Solution& solution, std::vector<Install> installs,
                 const fs::path& python) {
  const ScratchFolder folder;
  Strings pins;
  for (const Package& package : solution.packages) {
    if (!package.direct && package.name != "setuptools") pins.push_back(pin_of(package));
  }
  for (Install& install : installs) {
    // The printed line has no logins.
    for (std::string& text : install.requirements) {
      const Package* file =
          contains(text, " @ ") ? find_package(solution.packages, required_name(text)) : nullptr;
      if (file != nullptr) text = text.substr(0, text.find(" @ ")) + " @ " + file->url.text();
    }
    Command command =
        solution.indexes.command(tools, {"pip", "install", "--python", python, "--requirements",
                                         write_requirements(folder, "in.txt", install.requirements),
                                         "--constraints", write_requirements(folder, "pins.txt", pins)});
    if (install.builds_in_place) command.words.emplace_back("--no-build-isolation");
    for (const std::string& name : solution.no_binary) command.words.push_back("--no-binary=" + name);
    for (const std::string& variable : install.variables)
      command.env[variable.substr(0, variable.find('='))] =
          replace_all(variable.substr(variable.find('=') + 1), "'", "");
    run_uv(tools, std::move(command));
  }
}

/// The named packages, then the others that use torch or are built here.
Strings packages_to_import(const Request& request, const Solution& solution) {
  Strings names;
  for (const Requirement& one : request.packages) names.push_back(one.name);
  for (const Cell& cell : solution.cells) append_once(names, required_name(cell.extension));
  for (const SourcePackage& source : solution.sources) {
    if (source.may_extend_torch()) append_once(names, source.metadata.name);
  }
  return names;
}

void add_report(PackageReport& one, Solution& solution, FaultList& found, Verification& result) {
  const std::string name = normal_name(one.evidence.package);
  const std::string pin = name + "==" + one.evidence.version;
  for (const ProbeEvidence& probe : one.evidence.probes) {
    if (probe.ending == ProbeEnding::no_gpu || probe.ending == ProbeEnding::not_reached ||
        probe.kind == ProbeKind::import)
      continue;
    result.ran.push_back(fmt::format("{} {}: the probe {}", name, one.evidence.version, probe.name));
  }
  const Compatibility compatibility = one.verdict.compatibility();
  if (compatibility == Compatibility::not_judged)
    append_once(result.not_judged, pin + ": " + one.verdict.detail);
  if (compatibility == Compatibility::incompatible || compatibility == Compatibility::needs_other_gpu) {
    const Cause& cause = one.verdict.causes.front();
    // Once one package fails, all that import it do, and none of them is to blame.
    if (cause.between || found.faults.empty()) found.add(blame_for(cause, Severity::fails, one.evidence));
  }
  const auto cell = std::ranges::find(solution.cells, pin, &Cell::extension);
  if (cell != solution.cells.end() && one.verdict.state == State::pass) record(std::move(one.verdict), *cell);
}

}  // namespace

Verification verify(const CheckServices& services, const Interpreter& python, const Request& request,
                    Solution& solution) {
  const Toolbox& tools = services.tools;
  if (request.installed_torch)
    return {.not_judged = {"No index has this torch, so the set could not be installed to try it."}};
  services.listener(Event::note("installing " + mask_urls(join(solution.install, " "))));
  ExaminationOptions options{.machine = services.machine().stated,
                             .imported = packages_to_import(request, solution)};
  std::vector<Install> installs = installs_of(solution, services.machine().stated);
  for (const std::string& name : options.imported) {
    if (std::optional<Recipe> recipe = shipped_recipe_for(name)) {
      append(installs.back().requirements, recipe->requirements);
      options.recipes.emplace(name, std::move(*recipe));
    }
  }
  if (request.start) append(installs.back().requirements, request.start->requirements);
  const Entry scratch = tools.cache.scratch();
  options.python = scratch.path / "env/bin/python";
  run_uv(tools, uv_command(tools, {"venv", "--python", python.facts.executable, scratch.path / "env"}));
  try {
    install_set(tools, solution, std::move(installs), options.python);
  } catch (const NeedsBuild& failure) {
    // The build may lack no more than a compiler, so its failure says nothing against the release.
    return {.not_judged = {fmt::format("{} {} did not build here: {}", failure.package, failure.version,
                                       failure.what())}};
  }

  options.listener = services.listener;
  EnvironmentReport report = examine_packages(tools, services.analyzer, options);
  Verification result{.not_judged = report.findings.not_judged};
  // The scratch folder is gone by the time that the user reads of it.
  for (const std::string& line : report.findings.examined)
    result.ran.push_back(replace_all(replace_all(line, report.python.site_packages + '/', ""),
                                     scratch.path.string() + '/', ""));
  // torch comes first, then the packages with binaries, which the others import.
  std::ranges::stable_partition(report.packages, [](const PackageReport& one) {
    return one.evidence.package == "torch" || !one.evidence.binaries.empty();
  });
  FaultList found(request, solution.versions);
  for (PackageReport& one : report.packages) add_report(one, solution, found, result);
  for (const Rejection& one : found.reasons)
    services.listener(Event::note(
        fmt::format("{} fails there: {}", one.packages[one.packages.size() > 1 ? 1 : 0], one.cause.summary)));
  result.faults = std::move(found.faults);
  result.reasons = std::move(found.reasons);
  return result;
}

}  // namespace matrix
