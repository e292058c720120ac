#pragma once

#include "cli/places.hpp"
#include "store/store.hpp"

namespace matrix {

/// What `--baseline` asks for. It is read before the run, so that a wrong one costs no time.
struct Baseline {
  /// `named` is empty for none. Throws BadInput for a run that cannot be one to a run of `only`.
  Baseline(const Places& places, std::string named, const Strings& only);

  std::string name;
  std::optional<PastRun> run;  ///< Nothing, where the runs before this one are meant.
};

/// The option that fills in `name`.
Option baseline_option(std::string& name);

/// What ends `run` and `merge`: marks the stored run's changes, writes its page, prints it, and gives the
/// exit status.
int conclude(Store& store, std::int64_t id, const Places& places, const Baseline& baseline);

}  // namespace matrix
