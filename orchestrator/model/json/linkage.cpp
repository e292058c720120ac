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
NLOHMANN_JSON_SERIALIZE_ENUM(Difference, {{Difference::no_twin, "no-twin"},
                                          {Difference::string_abi, "string-abi"},
                                          {Difference::stdlib, "stdlib"},
                                          {Difference::parameters, "parameters"},
                                          {Difference::linkage, "linkage"},
                                          {Difference::unlinked, "unlinked"}})

MATRIX_JSON_FIELDS(MissingSymbol, name, version, owner, library, difference, twin, lazy)
MATRIX_JSON_FIELDS(MissingVersion, version, library, newest)
MATRIX_JSON_FIELDS(BorrowedSymbol, name, library, since)
MATRIX_JSON_FIELDS(Traits, abi, pybind11, glibc, glibcxx, cuda, machine, executable_stack)
MATRIX_JSON_FIELDS(BinaryLinkage, path, unreadable, traits, uses_torch, stable_abi, siblings,
                   missing_libraries, preloaded, other_torch, missing_versions, missing, borrowed)
MATRIX_JSON_FIELDS(Linkage, inspected, torch, binaries, known_builds, fitting_builds)
MATRIX_JSON_FIELDS(Findings, findings, warnings, examined)

MATRIX_JSON_DOCUMENT(Findings);

}  // namespace matrix
