#pragma once

#include <span>

#include "analysis/search/install_line.hpp"
#include "analysis/search/search.hpp"

namespace matrix {

/// A published wheel that fails beside a torch.
struct Ailing {
  Cause* cause = nullptr;
  const Evidence* evidence = nullptr;
  Side torch;
  std::string python;  ///< "3.12"
  Indexes indexes;
  bool torch_stays = false;  ///< pip did not put it there, and must not replace it.
  Strings beside;            ///< The pins of other extensions, which another torch has to suit too.
  std::span<Cause> further;  ///< The package's other causes, of which the same change may be the cure.
  bool searched = true;      ///< If not, only the torch database is asked.
};

/// Puts into each cause's fix the command that mends it with the least change: another release of the
/// package, or else another torch, or else both. Where the indexes are away, the torch database has to do.
/// `interpreter` stands for every `python`, if it is given.
void find_fixes(const CheckServices& services, const std::vector<Ailing>& cases, const Installer& installer,
                const Interpreter* interpreter = nullptr);

}  // namespace matrix
