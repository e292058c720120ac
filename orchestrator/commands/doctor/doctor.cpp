#include "commands/doctor/doctor.hpp"

#include <algorithm>

#include "abi/built_for.hpp"
#include "commands/doctor/examination.hpp"
#include "commands/find/fixes.hpp"
#include "diagnose/explain.hpp"
#include "services/host/gpus.hpp"
#include "services/host/machine.hpp"
#include "torchdb/database.hpp"

namespace matrix {
namespace {

/// An error does not say which processor it is from, and nearly every symbol is on both.
std::string releases_with_symbol(const std::string& symbol) {
  for (const std::string& cpu : Strings{detect_machine().cpu, "x86_64", "aarch64"}) {
    const TorchReleases all = TorchDb::standard().releases(cpu);
    const TorchReleases some = releases_with({Import(symbol, "", false)}, all);
    if (!some.empty()) return VersionRanges::among(versions_of(some), versions_of(all)).text();
  }
  return {};
}

void mend(Session& session, Checkup& checkup) {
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
  find_fixes(session, cases, installer_of(checkup.interpreter, checkup.python), &python);
}

}  // namespace

Unmasked<Findings> examine_environment(const DoctorOptions& options, const Listener& listener) {
  MatrixOptions places{{options}};
  places.missing_python = MissingPython::substitute;
  places.machine =
      with_own_gpus(read_machine(options.machine_words), Toolbox(options.cache), detect_machine());
  Session session({.name = "doctor", .machine = places.machine}, places, listener);
  Checkup checkup =
      examine_packages(session.tools, {options.python, options.libraries, options.complaint, places.machine});
  mend(session, checkup);
  std::ranges::stable_partition(checkup.findings.findings,
                                [](const Cause& cause) { return cause.id != CauseId::unknown; });
  return {std::move(checkup.findings), session.secrets()};
}

Unmasked<Findings> explain_complaint(const DoctorOptions& options, const Listener& listener) {
  if (trim(options.complaint).empty())
    throw BadInput("there is nothing to explain: give the error on standard input");
  Findings found = explain_text(options.complaint, releases_with_symbol);
  if (!options.python.empty()) found = settle(found, examine_environment(options, listener).result);
  return {std::move(found), Toolbox(options.cache).runner.secrets()};
}

}  // namespace matrix
