#include "commands/doctor/doctor.hpp"

#include <algorithm>

#include "analysis/environment/examination.hpp"
#include "analysis/search/fixes.hpp"
#include "diagnose/explain.hpp"
#include "services/host/gpus.hpp"
#include "services/host/machine.hpp"
#include "session/services.hpp"
#include "torchdb/database.hpp"

namespace matrix {
namespace {

void mend(const CheckServices& services, Checkup& checkup) {
  std::vector<Ailing> cases;
  const Interpreter python{checkup.python.release(), checkup.python,
                           checkup.python.executable + checkup.python.version};
  for (const Examined& one : checkup.packages) {
    if (!one.published || one.findings == 0 || one.verdict.state != State::fail) continue;
    const auto own = std::span(checkup.findings.findings).subspan(one.first_finding, one.findings);
    Ailing& ailing = cases.emplace_back(
        Ailing{.cause = &own.front(),
               .evidence = &one.evidence,
               .torch = {.name = one.evidence.torch.version, .path = one.evidence.torch.folder},
               .python = python.wanted,
               .torch_stays = checkup.torch_is_condas});
    ailing.further = own.subspan(1);
    for (const Examined& other : checkup.packages) {
      if (other.published && &other != &one)
        ailing.beside.push_back(other.evidence.package + "==" + other.evidence.version);
    }
  }
  find_fixes(services, cases, installer_of(checkup.interpreter, checkup.python), &python);
}

}  // namespace

Unmasked<Findings> examine_environment(const DoctorOptions& options, const Listener& listener) {
  MatrixOptions places{{options}};
  places.missing_python = MissingPython::substitute;
  places.machine =
      with_own_gpus(read_machine(options.machine_words), Toolbox(options.cache), detect_machine());
  Services owner(places, {}, listener);
  const CheckServices services = owner.for_checks();
  Checkup checkup = examine_packages(services.tools, services.analyzer,
                                     {options.python, options.libraries, options.complaint, places.machine});
  mend(services, checkup);
  std::ranges::stable_partition(checkup.findings.findings,
                                [](const Cause& cause) { return cause.id != CauseId::unknown; });
  return {std::move(checkup.findings), owner.secrets()};
}

Unmasked<Findings> explain_complaint(const DoctorOptions& options, const Listener& listener) {
  if (trim(options.complaint).empty())
    throw BadInput("there is nothing to explain: give the error on standard input");
  const TorchDb torches = TorchDb::shipped_and_own();
  Findings found = explain_text(options.complaint, [&](const std::string& symbol) {
    return torches.releases_exporting(symbol, detect_machine().cpu).text();
  });
  if (!options.python.empty()) found = settle(found, examine_environment(options, listener).result);
  return {std::move(found), Toolbox(options.cache).runner.secrets()};
}

}  // namespace matrix
