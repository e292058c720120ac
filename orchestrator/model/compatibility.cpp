#include "model/compatibility.hpp"

#include <algorithm>
#include <array>

namespace matrix {

std::string_view to_string(Compatibility compatibility) {
  return std::array{"compatible",      "needs-host-library", "doubtful",
                    "needs-other-gpu", "incompatible",       "not-judged"}
      .at(static_cast<std::size_t>(compatibility));
}

Compatibility compatibility_of(State state, const std::vector<CauseId>& causes,
                               const std::vector<CauseId>& warnings) {
  if (state == State::pass) return Compatibility::compatible;
  if (is_failure(state)) {
    const auto is_about_gpu = [](CauseId id) { return traits_of(id).about_gpu; };
    return !causes.empty() && std::ranges::all_of(causes, is_about_gpu) ? Compatibility::needs_other_gpu
                                                                        : Compatibility::incompatible;
  }
  if (state != State::links && state != State::unknown) return Compatibility::not_judged;
  std::vector<CauseId> unproven = causes;
  unproven.insert(unproven.end(), warnings.begin(), warnings.end());
  if (std::ranges::any_of(unproven, [](CauseId id) { return traits_of(id).doubtful_as_warning; }))
    return Compatibility::doubtful;
  if (state == State::links) return Compatibility::compatible;
  return !unproven.empty() && unproven.front() == CauseId::missing_library ? Compatibility::needs_host_library
                                                                           : Compatibility::doubtful;
}

}  // namespace matrix
