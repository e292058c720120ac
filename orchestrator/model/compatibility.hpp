#pragma once

#include "model/cause.hpp"
#include "model/state.hpp"

namespace matrix {

/// Whether a package can be recommended beside a torch, best first. `find`, `--verify`, the search for a fix
/// and the page all go by this value, and none of them reads states or warnings to decide again.
enum class Compatibility {
  compatible,  ///< The package passed its probes, or it links and no fault is likely.
  /// The package links once the machine has a library that no wheel brings, such as FFmpeg.
  needs_host_library,
  doubtful,         ///< No fault is proven, but one is likely, or the files tell nothing.
  needs_other_gpu,  ///< The package fails only because of the GPU or its driver.
  incompatible,     ///< The package fails.
  not_judged        ///< There is no verdict.
};

/// The word for the value in JSON, such as "needs-host-library".
std::string_view to_string(Compatibility compatibility);

/// Derives the compatibility from a verdict. `causes` are the causes of a failure, or for the state
/// `unknown`, the faults that were not proven.
Compatibility compatibility_of(State state, const std::vector<CauseId>& causes,
                               const std::vector<CauseId>& warnings);

}  // namespace matrix
