#pragma once

#include <span>

#include "analysis/search/install_line.hpp"
#include "analysis/search/set_search.hpp"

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

/// Writes into each cause the install command that fixes it with the least change: another release of the
/// package, or else another torch, or else both. If the indexes are unreachable, only the torch database is
/// used. `interpreter`, if given, is used in place of each failure's `python`.
void find_fixes(const CheckServices& services, const std::vector<FailedPackage>& cases,
                const Installer& installer, const Interpreter* interpreter = nullptr);

}  // namespace matrix
