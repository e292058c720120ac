#include "model/json/shared.hpp"

namespace matrix {

NLOHMANN_JSON_SERIALIZE_ENUM(ProbeKind, {{ProbeKind::import, "import"},
                                         {ProbeKind::load, "load"},
                                         {ProbeKind::ops, "ops"},
                                         {ProbeKind::code, "code"},
                                         {ProbeKind::command, "command"},
                                         {ProbeKind::benchmark, "benchmark"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ProbeEnding, {{ProbeEnding::not_reached, "not-reached"},
                                           {ProbeEnding::returned, "returned"},
                                           {ProbeEnding::raised, "raised"},
                                           {ProbeEnding::crashed, "crashed"},
                                           {ProbeEnding::exited, "exited"},
                                           {ProbeEnding::timed_out, "timed-out"},
                                           {ProbeEnding::killed, "killed"},
                                           {ProbeEnding::no_gpu, "no-gpu"}})

NLOHMANN_JSON_SERIALIZE_ENUM(Depth, {{Depth::probed, "probed"},
                                     {Depth::imported, "imported"},
                                     {Depth::linked, "linked"}})

NLOHMANN_JSON_SERIALIZE_ENUM(Clash::Kind, {{Clash::Kind::shared_path, "shared-path"},
                                           {Clash::Kind::lacks_symbols, "lacks-symbols"},
                                           {Clash::Kind::absent, "absent"},
                                           {Clash::Kind::other_version, "other-version"},
                                           {Clash::Kind::other_cuda, "other-cuda"},
                                           {Clash::Kind::shared_namespace, "shared-namespace"}})

MATRIX_JSON(Clash, {"kind", it.kind}, {"package", it.package}, {"other", it.other}, {"library", it.library},
            {"items", it.items}, {"wanted", it.wanted}, {"victim", it.overwritten_package})
MATRIX_JSON(Raises, {"type", it.type}, {"match", it.match}, {"cpp_frames", it.cpp_frames})
MATRIX_JSON(Probe, {"name", it.name}, {"kind", it.kind}, {"targets", it.targets}, {"code", it.code},
            {"raises", it.raises}, {"forbid_warnings", it.forbid_warnings}, {"timeout", it.timeout},
            {"gpu", it.gpu}, {"setup", it.setup}, {"repeat", it.repeat}, {"max_ratio", it.max_ratio},
            {"pytest", it.pytest}, {"without", it.without})
MATRIX_JSON(Timing, {"limit", it.limit}, {"seconds", it.seconds}, {"baseline", it.baseline},
            {"baseline_seconds", it.baseline_seconds})
MATRIX_JSON(RaisedException, {"type", it.type}, {"message", it.message}, {"traceback", it.traceback},
            {"file", it.file}, {"deliberate", it.deliberate}, {"reads_torch_version", it.reads_torch_version},
            {"cpp_frames", it.cpp_frames}, {"out_of_resources", it.out_of_resources})
MATRIX_JSON(PythonFacts, {"executable", it.executable}, {"version", it.version}, {"prefix", it.prefix},
            {"base_prefix", it.base_prefix}, {"site_packages", it.site_packages}, {"user_site", it.user_site},
            {"path", it.path}, {"extension_suffixes", it.extension_suffixes})
MATRIX_JSON(TorchFacts, {"version", it.version}, {"cuda", it.cuda}, {"commit", it.commit},
            {"folder", it.folder}, {"numpy", it.numpy}, {"requirements", it.requirements},
            {"libraries", it.libraries}, {"failure", it.failure}, {"absent", it.absent},
            {"own_version", it.own_version}, {"numpy_failure", it.numpy_failure})
MATRIX_JSON(FailedLoad, {"path", it.path}, {"error", it.error})
MATRIX_JSON(ProbeEvidence, {"name", it.name}, {"kind", it.kind}, {"ending", it.ending}, {"passed", it.passed},
            {"gpu", it.gpu}, {"expected", it.expected}, {"actual", it.actual}, {"raised", it.raised},
            {"timing", it.timing}, {"signal", it.signal}, {"seconds", it.seconds},
            {"failed_tests", it.failed_tests}, {"refused", it.refused}, {"output", it.output},
            {"tests", it.tests}, {"other_failure", it.other_failure}, {"without_gpu", it.without_gpu},
            {"skipped_for_gpu", it.skipped_for_gpu}, {"unwanted_exception", it.unwanted_exception})
MATRIX_JSON(BuildEvidence, {"failed", it.failed}, {"timed_out", it.timed_out},
            {"first_error", it.first_error}, {"compiler", it.compiler}, {"torch", it.torch},
            {"cuda", it.cuda}, {"nvcc", it.nvcc}, {"device_code", it.device_code}, {"missing", it.missing})
MATRIX_JSON(InstalledPackages, {"pins", it.pins}, {"indexes", it.indexes}, {"find_links", it.find_links})
NLOHMANN_JSON_SERIALIZE_ENUM(ImportFault::Kind, {{ImportFault::Kind::missing_name, "missing-name"},
                                                 {ImportFault::Kind::missing_module, "missing-module"},
                                                 {ImportFault::Kind::version_guard, "version-guard"},
                                                 {ImportFault::Kind::absent_package, "absent-package"},
                                                 {ImportFault::Kind::raises, "raises"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ImportFault::Reach, {{ImportFault::Reach::possible, "possible"},
                                                  {ImportFault::Reach::certain, "certain"},
                                                  {ImportFault::Reach::in_function, "in-function"}})
MATRIX_JSON(ImportFault, {"kind", it.kind}, {"reach", it.reach}, {"name", it.name}, {"user", it.user},
            {"user_version", it.user_version}, {"provider", it.provider},
            {"provider_version", it.provider_version}, {"statement", it.statement}, {"chain", it.chain},
            {"packages", it.packages}, {"releases", it.releases})
MATRIX_JSON(ExtraBound, {"requirement", it.requirement}, {"extra", it.extra}, {"version", it.version})
MATRIX_JSON(ImportEvidence, {"statements", it.statements}, {"faults", it.faults}, {"bounds", it.bounds},
            {"not_followed", it.not_followed}, {"unjudged", it.unjudged}, {"native_source", it.native_source})
MATRIX_JSON(NoVerdict, {"state", it.state, required}, {"reason", it.reason})
MATRIX_JSON(Evidence, {"obstacle", it.obstacle}, {"build", it.build}, {"python", it.python},
            {"torch", it.torch}, {"package", it.package}, {"version", it.version},
            {"declared_torch", it.declared_torch}, {"overruled", it.overruled}, {"roots", it.roots},
            {"binaries", it.binaries}, {"optional", it.optional}, {"probes", it.probes},
            {"failed_loads", it.failed_loads}, {"entered", it.entered}, {"loaded", it.loaded},
            {"modules", it.modules}, {"borrowed", it.borrowed}, {"misplaced", it.misplaced},
            {"output", it.output}, {"tries", it.tries}, {"linkage", it.linkage}, {"depth", it.depth},
            {"machine", it.machine}, {"library_path", it.library_path}, {"clashes", it.clashes},
            {"gil_takers", it.gil_enablers}, {"published", it.published}, {"installed", it.installed},
            {"binds_lazily", it.binds_lazily}, {"imports", it.imports})

MATRIX_JSON_DOCUMENT(Probe);
MATRIX_JSON_DOCUMENT(BuildEvidence);
MATRIX_JSON_DOCUMENT(PythonFacts);
MATRIX_JSON_DOCUMENT(TorchFacts);
MATRIX_JSON_DOCUMENT(Evidence);

}  // namespace matrix
