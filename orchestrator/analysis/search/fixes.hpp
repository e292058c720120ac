#pragma once

#include <span>

#include "analysis/search/install_line.hpp"
#include "analysis/search/search.hpp"
#include "fixes/fix.hpp"

namespace matrix {

/// A published wheel that fails with a torch, and for which a fix is wanted.
struct FailedPackage {
  Cause* cause = nullptr;  ///< The failure, into which the fix is written.
  const Evidence* evidence = nullptr;
  CheckInput torch;
  std::string python;             ///< "3.12"
  Indexes indexes;                ///< Where other releases are looked for.
  bool torch_stays = false;       ///< pip did not install the torch, and must not replace it.
  Strings other_extensions;       ///< The pins of other extensions, which another torch has to suit too.
  std::span<Cause> other_causes;  ///< The package's other causes, which the same change may fix.
  bool searched = true;           ///< If false, no index is asked, only the torch database.
};

/// Whether another release could be the cure.
bool is_matter_of_release(const Cause& cause, const Evidence& evidence);
/// Whether the indexes may be asked for this failure's fix.
bool may_search(const CheckServices& services, const FailedPackage& failure);
/// The newest recorded torch that suits the binaries and that the package allows. No index is asked.
std::optional<Fix> fix_from_database(const CheckServices& services, const FailedPackage& failed);
/// Makes these installs the fix of the failure, and of its other causes that they mend too.
void apply_fix(const FailedPackage& failure, const std::string& advice, const std::vector<Install>& installs,
               const Installer& installer);

/// What one search for a fix may cost.
Budget fix_budget();
/// Makes a request ask for a set in which this failure is gone, and for no last resort.
void expect_of_fix(const Cause& cause, const Evidence& evidence, Request& request);
/// Makes the cause's fix the `matrix find` that has these `words`, for that Python, machine and indexes.
void refer_to_find(Cause& cause, Strings words, const std::string& python, const MachineSpec& machine,
                   const Indexes& indexes);
/// Calls `show`, if there is one and there are causes, while the fixes of those causes are empty.
void show_without_fixes(const std::vector<Cause*>& causes, const std::function<void()>& show);

/// Writes into each cause the install command that fixes it with the least change: another release of the
/// package, or else another torch, or else both. If the indexes are unreachable, only the torch database is
/// used. Before any index is asked, `show_verdict` is called as `show_without_fixes` does.
void find_fixes(const CheckServices& services, const std::vector<FailedPackage>& cases,
                const Installer& installer, const std::function<void()>& show_verdict = {});

}  // namespace matrix
