#include "fixes/fix.hpp"

namespace matrix {

void set_fix(Cause& cause, const Fix& fix, const Installer& installer) {
  set_fix(cause, fix.advice, {fix.install}, installer);
}

void set_fix(Cause& cause, const std::string& advice, const std::vector<Install>& installs,
             const Installer& installer) {
  cause.install.clear();
  for (const Install& install : installs) append(cause.install, install.requirements);
  cause.command = installer.command_for_all(installs);
  cause.fix = advice + ": " + cause.command;
}

void add_to_fix(Cause& cause, const std::string& fact) {
  if (cause.command.empty()) {
    cause.fix = trim(fact + ". " + cause.fix);
  } else {
    cause.evidence.insert(cause.evidence.begin(), fact);
  }
}

}  // namespace matrix
