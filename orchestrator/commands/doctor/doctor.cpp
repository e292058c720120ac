#include "commands/doctor/doctor.hpp"

#include <algorithm>

#include "analysis/environment/examination.hpp"
#include "commands/doctor/compiled_at_run_time.hpp"
#include "commands/doctor/plan.hpp"
#include "model/fail_on.hpp"
#include "services/host/gpus.hpp"
#include "services/host/machine.hpp"
#include "session/services.hpp"

namespace matrix {
namespace {

/// A driver on which CUDA cannot start is a finding only where torch would use that driver.
void add_state_of_driver(const DetectedMachine& here, EnvironmentReport& report) {
  const bool uses_cuda = !report.packages.empty() && !report.packages.front().evidence.torch.cuda.empty();
  std::vector<Cause>& causes = uses_cuda ? report.findings.findings : report.findings.warnings;
  if (here.driver_fault) causes.push_back(*here.driver_fault);
  if (here.driver_doubt && uses_cuda) report.findings.warnings.push_back(*here.driver_doubt);
}

}  // namespace

Unmasked<Findings> examine_environment(const DoctorOptions& options, const Listener& listener) {
  const CauseIds fail_on = read_fail_on(options.fail_on);
  MatrixOptions places{{options}};
  places.missing_python = MissingPython::substitute;
  const DetectedMachine here =
      detect_gpus(read_machine(options.machine_words), Toolbox(options.cache), detect_machine());
  places.machine = here.spec;
  places.imports = options.imports;
  Services owner(places, {}, listener);
  const CheckServices services = owner.for_checks();
  EnvironmentReport report = examine_packages(services.tools, services.analyzer,
                                              {.python = options.python,
                                               .libraries = options.libraries,
                                               .error_text = options.error_text,
                                               .machine = places.machine,
                                               .listener = services.listener});
  add_state_of_driver(here, report);
  std::ranges::move(stale_run_time_builds(services.tools, services.analyzer, report),
                    std::back_inserter(report.findings.warnings));
  const auto ordered = [&](Findings found) {
    apply_fail_on(fail_on, found);
    std::ranges::stable_partition(found.findings,
                                  [](const Cause& cause) { return cause.id != CauseId::unknown; });
    return found;
  };
  const auto show = [&] { options.show_verdict({ordered(report.findings), owner.secrets()}); };
  add_plan(services, report, options.show_verdict ? show : std::function<void()>());
  return {ordered(std::move(report.findings)), owner.secrets()};
}

}  // namespace matrix
