#pragma once

#include "model/event.hpp"
#include "model/torch_summary.hpp"
#include "session/options.hpp"

namespace matrix {

struct TorchDbOptions : Places {
  std::string action;  ///< "list", "add" or "show"; empty for the first.
  Strings torches;     ///< To add: as for `check`. Otherwise shell patterns of versions.
  Strings pythons;     ///< Whose wheels to add; python3's if empty.
  Strings cpus;        ///< This machine's if empty, where something is added.
  std::string into;    ///< A folder of chained records, to work on in place of the database.
};

/// The records that were asked for, or added. Throws BadInput where nothing matches.
Unmasked<TorchListing> tend_torchdb(const TorchDbOptions& options, const Listener& listener);

}  // namespace matrix
