#include "model/findings.hpp"
#include "model/json/shared.hpp"

namespace matrix {

NLOHMANN_JSON_SERIALIZE_ENUM(CxxAbi, {{CxxAbi::unknown, "unknown"},
                                      {CxxAbi::old_string, "old-string"},
                                      {CxxAbi::new_string, "new-string"},
                                      {CxxAbi::libcxx, "libc++"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Owner, {{Owner::own, "own"},
                                     {Owner::torch, "torch"},
                                     {Owner::runtime, "runtime"},
                                     {Owner::system, "system"},
                                     {Owner::python, "python"},
                                     {Owner::other, "other"}})
NLOHMANN_JSON_SERIALIZE_ENUM(SymbolDifference, {{SymbolDifference::none_similar, "no-twin"},
                                                {SymbolDifference::string_abi, "string-abi"},
                                                {SymbolDifference::stdlib, "stdlib"},
                                                {SymbolDifference::parameters, "parameters"},
                                                {SymbolDifference::linkage, "linkage"},
                                                {SymbolDifference::unlinked, "unlinked"}})

MATRIX_JSON(MissingSymbol, {"name", it.name}, {"version", it.version}, {"owner", it.owner},
            {"library", it.library}, {"difference", it.difference}, {"twin", it.similar_symbol},
            {"lazy", it.lazy})
MATRIX_JSON(MissingVersion, {"version", it.version}, {"library", it.library}, {"newest", it.newest})
MATRIX_JSON(BorrowedSymbol, {"name", it.name}, {"library", it.library}, {"since", it.since})
MATRIX_JSON(BinaryTraits, {"abi", it.abi}, {"pybind11", it.pybind11}, {"glibc", it.glibc},
            {"glibcxx", it.glibcxx}, {"cuda", it.cuda}, {"machine", it.machine},
            {"executable_stack", it.executable_stack}, {"static_tls", it.static_tls},
            {"device_code", it.device_code}, {"cxxabi", it.cxxabi})
void to_json(Json& json, const VersionRanges& value) { json = value.text(); }
void from_json(const Json& json, VersionRanges& value) {
  value = {};
  for (const std::string& range : split(json.get<std::string>(), ',')) {
    const Strings words = split(trim(range), ' ');
    if (!words.empty() && !words.front().empty()) value.ranges.push_back({words.front(), words.back()});
  }
}

MATRIX_JSON(LayoutChange, {"subject", it.subject}, {"built", it.built}, {"here", it.here},
            {"certain", it.certain})
MATRIX_JSON(BinaryLinkage, {"path", it.path}, {"unreadable", it.unreadable}, {"traits", it.traits},
            {"uses_torch", it.uses_torch}, {"stable_abi", it.stable_abi}, {"siblings", it.siblings},
            {"missing_libraries", it.missing_libraries}, {"preloaded", it.preloaded},
            {"other_torch", it.other_torch}, {"missing_versions", it.missing_versions},
            {"missing", it.missing}, {"borrowed", it.borrowed}, {"is_module", it.is_module},
            {"registers", it.registers}, {"driver_libraries", it.driver_libraries},
            {"copies_for", it.copies_for}, {"built_for", it.built_for}, {"layout_changes", it.layout_changes},
            {"absent_libraries", it.absent_libraries})
MATRIX_JSON(Linkage, {"inspected", it.inspected}, {"torch", it.torch}, {"binaries", it.binaries},
            {"known_builds", it.known_builds}, {"fitting_builds", it.fitting_builds},
            {"later_torch", it.later_torch}, {"torch_lacks", it.torch_lacks},
            {"has_own_libstdcxx", it.has_own_libstdcxx})
MATRIX_JSON(Findings, {"findings", it.findings}, {"warnings", it.warnings}, {"examined", it.examined},
            {"not_judged", it.not_judged}, {"machine", it.machine}, {"install", it.install},
            {"command", it.command})

MATRIX_JSON_DOCUMENT(Findings);

}  // namespace matrix
