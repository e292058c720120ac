#pragma once

#include "analysis/check/check_plan.hpp"
#include "model/event.hpp"
#include "model/run.hpp"
#include "session/show_verdict.hpp"
#include "session/wheel_options.hpp"

namespace matrix {

/// The arguments of `matrix check`.
struct CheckOptions : WheelOptions {
  ShowVerdict<Run> show_verdict;
  std::string baseline;  ///< The JSON of an earlier check, whose failures do not count; empty for none.
};

/// The verdicts of `matrix check`, and its exit status.
struct CheckAnswer {
  Unmasked<Run> verdicts;
  int status = 0;
};

/// Judges each extension against each torch without running anything, and reports what each row's binaries
/// need. An extension or torch that cannot be obtained leaves its cells without a verdict. A local file that
/// cannot be read throws BadInput.
CheckAnswer check_extensions(const CheckOptions& given, const Listener& listener);

}  // namespace matrix
