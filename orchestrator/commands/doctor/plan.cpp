#include "commands/doctor/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/search/plan.hpp"
#include "diagnose/absent_modules.hpp"
#include "fixes/torch_needs.hpp"
#include "services/scan/python_folders.hpp"

namespace matrix {
namespace {

using Distributions = std::map<std::string, Metadata>;

/// By name, the metadata of the distributions that the interpreter finds first.
Distributions installed_in(const PythonFacts& python) {
  Distributions installed;
  for (PackageFacts& package : installed_distributions(python.path)) {
    if (Version::parse(package.metadata.version))
      installed.emplace(normal_name(package.metadata.name), std::move(package.metadata));
  }
  return installed;
}

/// A rule knows no environment, and writes its commands for the pip that is active. They become
/// `installer`'s.
void address_advice(Cause& cause, const Installer& installer) {
  const auto verb_of = [](const std::string& removal) { return removal.substr(0, removal.rfind(' ')); };
  for (const std::string lead : {": ", "(", "&& "}) {
    cause.fix = replace_all(cause.fix, lead + Installer().command({}), lead + installer.command({}));
    cause.fix = replace_all(cause.fix, lead + verb_of(Installer().remove_command("-")),
                            lead + verb_of(installer.remove_command("-")));
  }
}

/// The requirements of torch, and of the packages that only gather others for it, that are not met.
Strings unmet_by_torch(const Evidence& torch, const Distributions& installed, const Platform& platform) {
  Strings unmet;
  for (const std::string& text : torch.torch.requirements) {
    const Requirement one = Requirement::lenient(text);
    const auto found = installed.find(one.name);
    if (one.marker.holds(platform) == true &&
        (found == installed.end() || !one.specifier.admits(found->second.version)))
      unmet.push_back(trim(text.substr(0, text.find(';'))));
  }
  for (const Clash& clash : torch.clashes) {
    if (!clash.wanted.empty() && clash.overwritten_package.empty() &&
        std::ranges::count(unmet, required_name(clash.wanted), required_name) == 0)
      unmet.push_back(clash.wanted);
  }
  return unmet;
}

class DoctorPlanner {
 public:
  DoctorPlanner(const CheckServices& services, EnvironmentReport& report)
      : services_(services), report_(report) {}

  void add(const std::function<void()>& show_verdict) {
    for (std::vector<Cause>* causes : {&findings_.findings, &findings_.warnings}) {
      for (Cause& cause : *causes) address_advice(cause, installer_);
    }
    BrokenSet set = broken_set();
    if (report_.torch_from_conda) set.conda = {report_.python.prefix};
    Strings also = needs_of_the_torch();
    add_absent_modules(also);
    const Plan plan = find_plan(services_, python_, std::move(set), also, installer_, show_verdict);
    findings_.install = plan.requirements;
    findings_.command = plan.command;
    for (const auto& [cause, advice] : plan.installs.empty() ? decltype(of_torch_)() : of_torch_)
      set_fix(*cause, advice, plan.installs, installer_);
    for (const auto& [cause, wanted] : of_modules_) {
      if (cause->command.empty() && contains(plan.requirements, wanted))
        set_fix(*cause, "Install the package that has it", plan.installs, installer_);
    }
  }

 private:
  /// What torch's own findings ask to be installed. Those findings are noted in `of_torch_`.
  Strings needs_of_the_torch() {
    const PackageReport& torch = report_.packages.front();
    Strings needs;
    for (Cause& cause : findings_.findings) {
      const bool is_torchs = std::ranges::count(torch.verdict.causes, cause.summary, &Cause::summary) > 0;
      Strings wanted;
      if (is_torchs && cause.id == CauseId::numpy_abi) {
        wanted = needs_of_torch(torch.evidence.torch.version).to_run;
        if (wanted.empty()) wanted = {"numpy>" + torch.evidence.torch.numpy};
      } else if (is_torchs && !report_.torch_from_conda &&
                 (cause.id == CauseId::torch_broken || cause.id == CauseId::cuda_libraries)) {
        wanted = unmet_by_torch(torch.evidence, installed_, platform_);
      }
      const auto is_overwritten = [](const Clash& clash) { return clash.kind == Clash::Kind::shared_path; };
      if (wanted.empty() || std::ranges::any_of(torch.evidence.clashes, is_overwritten)) continue;
      of_torch_.emplace_back(&cause,
                             fmt::format("Install {}, which this torch needs", join(wanted, " and ")));
      for (const std::string& text : wanted) append_once(needs, text);
    }
    return needs;
  }

  /// Adds the requirements that bring the modules which failed imports lacked, where those leave torch alone.
  /// The findings are noted in `of_modules_`.
  void add_absent_modules(Strings& needs) {
    for (const PackageReport& one : report_.packages) {
      const auto own = std::span(findings_.findings).subspan(one.first_finding, one.findings);
      const auto finding = std::ranges::find(own, CauseId::missing_module, &Cause::id);
      if (finding == own.end()) continue;
      for (const ProbeEvidence& probe : one.evidence.probes) {
        for (const std::string& module : absent_modules(probe)) {
          const std::string wanted = requirement_for_module(module);
          if (wanted.empty() || wanted.starts_with("torch")) continue;
          append_once(needs, wanted);
          of_modules_.emplace_back(&*finding, wanted);
        }
      }
    }
  }

  BrokenSet broken_set() {
    const TorchFacts& torch = report_.packages.front().evidence.torch;
    BrokenSet set{.packages = {{"torch", torch.version}}, .path = report_.python.prefix};
    for (const PackageReport& one : report_.packages) {
      const std::string name = normal_name(one.evidence.package);
      if (!one.published || find_package(set.packages, name) != nullptr) continue;
      set.packages.push_back({name, one.evidence.version});
    }
    for (const PackageReport& one : report_.packages) {
      if (!(one.published || report_.torch_from_conda) || one.findings == 0 ||
          one.verdict.state != State::fail)
        continue;
      const auto own = std::span(findings_.findings).subspan(one.first_finding, one.findings);
      FailedPackage& failed =
          set.failures.emplace_back(FailedPackage{.cause = &own.front(),
                                                  .evidence = &one.evidence,
                                                  .torch = {.name = torch.version, .path = torch.folder},
                                                  .python = python_.wanted,
                                                  .torch_stays = report_.torch_from_conda});
      failed.other_causes = own.subspan(1);
      failed.searched = one.published;
      for (const Package& other : set.packages) {
        if (other.name != "torch" && other.name != normal_name(one.evidence.package))
          failed.other_extensions.push_back(pin_of(other));
      }
    }
    for (const auto& [name, metadata] : installed_) {
      if (find_package(set.packages, name) != nullptr) continue;
      set.others[name] = metadata.version;
      add_constraints(metadata, set);
    }
    return set;
  }

  /// A plan must not break a package that it leaves alone. What torch brings goes with torch.
  void add_constraints(const Metadata& metadata, BrokenSet& set) const {
    if (installed_.contains("torch") && installed_.at("torch").needs(normal_name(metadata.name), platform_))
      return;
    for (const Requirement& one : metadata.requirements) {
      const auto found = installed_.find(one.name);
      if (found != installed_.end() && !one.specifier.text().empty() && one.marker.holds(platform_) == true &&
          one.specifier.admits(found->second.version))
        append_once(set.constraints, one.name + one.specifier.text());
    }
  }

  const CheckServices& services_;
  EnvironmentReport& report_;
  Findings& findings_ = report_.findings;
  const Interpreter python_{report_.python.release(), report_.python,
                            report_.python.executable + report_.python.version};
  const Platform platform_ = services_.machine().with_python(report_.python.version);
  const Installer installer_ = installer_of(services_.tools, report_.interpreter,
                                            fs::exists(fs::path(report_.python.site_packages) / "pip"));
  const Distributions installed_ = installed_in(report_.python);
  std::vector<std::pair<Cause*, std::string>>
      of_torch_;  ///< The findings of torch's that the plan mends, and how.
  /// The findings of absent modules, each with the requirement that brings its module.
  std::vector<std::pair<Cause*, std::string>> of_modules_;
};

}  // namespace

void add_plan(const CheckServices& services, EnvironmentReport& report,
              const std::function<void()>& show_verdict) {
  if (!report.packages.empty() && !(report.findings.findings.empty() && report.findings.warnings.empty()))
    DoctorPlanner(services, report).add(show_verdict);
}

}  // namespace matrix
