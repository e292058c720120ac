#include "fixes/fix.hpp"

namespace matrix {

void set_fix(Cause& cause, const Fix& fix, const Installer& installer) {
  cause.install = fix.install.requirements;
  cause.command = installer.command(fix.install);
  cause.fix = fix.advice + ": " + cause.command;
}

void add_to_fix(Cause& cause, const std::string& fact) {
  if (cause.command.empty()) {
    cause.fix = trim(fact + ". " + cause.fix);
  } else {
    cause.evidence.insert(cause.evidence.begin(), fact);
  }
}

}  // namespace matrix
