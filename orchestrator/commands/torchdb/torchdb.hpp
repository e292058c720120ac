#pragma once

#include "model/event.hpp"
#include "model/torch_summary.hpp"
#include "session/options.hpp"

namespace matrix {

/// The arguments of `matrix torchdb`, which manages the database of what each torch build exports.
struct TorchDbOptions : Directories {
  std::string action;  ///< "list", "add" or "show"; empty means "list".
  Strings torches;     ///< For "add", torches as `check` takes them; otherwise shell patterns of versions.
  Strings pythons;     ///< The Python versions whose wheels are added; if empty, that of python3.
  Strings cpus;        ///< Processor architectures; if empty, "add" takes this machine's.
  std::string into;    ///< A folder of chained records, to work on in place of the database.
};

/// Carries out the action, and returns the records that were asked for or added. Throws BadInput if nothing
/// matches.
Unmasked<TorchListing> run_torchdb(const TorchDbOptions& options, const Listener& listener);

}  // namespace matrix
