#pragma once

#include "model/event.hpp"
#include "model/findings.hpp"
#include "session/show_verdict.hpp"
#include "spec/machine_section.hpp"

namespace matrix {

/// The arguments of `matrix doctor` and `matrix explain`.
struct DoctorOptions : Directories {
  std::string python;  ///< An interpreter, an environment's folder or a name on PATH; empty for `python`.
  Strings libraries;   ///< Files from outside the environment, to be loaded as well.
  /// A pasted error. If it names some of the environment's extensions, only those are examined.
  std::string error_text;
  MachineFlags machine_words;
  ShowVerdict<Findings> show_verdict;
  ImportRequest imports;
  Strings fail_on;  ///< The words of --fail-on.
};

/// Examines an environment under the user's own variables, and writes nothing to it. Every torch extension is
/// read, and imported in a process of its own. Throws BadInput if there is no such Python or file.
Unmasked<Findings> examine_environment(const DoctorOptions& options, const Listener& listener);
/// Diagnoses the pasted `error_text`. If `python` is given, that environment is examined to decide what the
/// text leaves open.
Unmasked<Findings> explain_error_text(const DoctorOptions& options, const Listener& listener);

}  // namespace matrix
