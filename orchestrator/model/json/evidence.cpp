#include "model/json/shared.hpp"

namespace matrix {

NLOHMANN_JSON_SERIALIZE_ENUM(ProbeKind, {{ProbeKind::import, "import"},
                                         {ProbeKind::load, "load"},
                                         {ProbeKind::ops, "ops"},
                                         {ProbeKind::code, "code"},
                                         {ProbeKind::command, "command"},
                                         {ProbeKind::benchmark, "benchmark"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Ending, {{Ending::not_reached, "not-reached"},
                                      {Ending::returned, "returned"},
                                      {Ending::raised, "raised"},
                                      {Ending::crashed, "crashed"},
                                      {Ending::exited, "exited"},
                                      {Ending::timed_out, "timed-out"},
                                      {Ending::killed, "killed"},
                                      {Ending::no_gpu, "no-gpu"}})

MATRIX_JSON_FIELDS(Raises, type, match, cpp_frames)
MATRIX_JSON_FIELDS(Probe, name, kind, targets, code, raises, forbid_warnings, timeout, gpu, setup, repeat,
                   max_ratio)
MATRIX_JSON_FIELDS(Timing, limit, seconds, baseline, baseline_seconds)
MATRIX_JSON_FIELDS(Raised, type, message, traceback, file, deliberate, reads_torch_version, cpp_frames,
                   out_of_resources)
MATRIX_JSON_FIELDS(PythonFacts, executable, version, prefix, base_prefix, site_packages, user_site, path,
                   extension_suffixes)
MATRIX_JSON_FIELDS(TorchFacts, version, cuda, commit, folder, numpy, requirements, libraries, failure)
MATRIX_JSON_FIELDS(FailedLoad, path, error)
MATRIX_JSON_FIELDS(ProbeEvidence, name, kind, ending, passed, gpu, expected, actual, raised, timing, signal,
                   seconds)
MATRIX_JSON_FIELDS(BuildEvidence, failed, timed_out, first_error, compiler, torch, cuda, nvcc, device_code,
                   missing)
MATRIX_JSON_FIELDS(Obstacle, state, reason)
MATRIX_JSON_FIELDS(Evidence, obstacle, build, python, torch, package, version, declared_torch, overruled,
                   roots, binaries, optional, probes, failed_loads, loaded, modules, borrowed, misplaced,
                   output, tries, linkage)

MATRIX_JSON_DOCUMENT(Probe);
MATRIX_JSON_DOCUMENT(BuildEvidence);
MATRIX_JSON_DOCUMENT(PythonFacts);
MATRIX_JSON_DOCUMENT(TorchFacts);
MATRIX_JSON_DOCUMENT(Evidence);

}  // namespace matrix
