#pragma once

// These are the rules that name a fault, with one file in this folder for each cause. Most rules are named
// after their cause, which docs/causes.md explains. A rule returns its cause if the situation shows that
// fault, whatever else is wrong; diagnose.cpp puts the rules in order. A `warn_of_` rule is about something
// that works here and may fail elsewhere.

#include <fmt/format.h>

#include <algorithm>

#include "diagnose/wording.hpp"
#include "fixes/install.hpp"
#include "model/findings.hpp"
#include "packages/requirement.hpp"

namespace matrix::rules {

/// A rule's result. Empty if the situation does not show the rule's fault.
using Finding = std::optional<Cause>;

/// Finds that the user's own import statement names a package that the set lacks.
Finding absent_package(const Situation& situation);
Finding borrowed_symbol(const Situation& situation);
/// Finds a borrowed symbol that neither torch nor the target machine's libstdc++ has.
Finding borrowed_symbol_of_machine(const Situation& situation);
Finding build(const Situation& situation);
/// Finds a compile error in an extension that torch builds while a probe runs.
Finding build_at_import(const Situation& situation);
Finding cpu_only(const Situation& situation);
Finding crash(const Situation& situation);
Finding cuda_libraries(const Situation& situation);
Finding cxx11_abi(const Situation& situation);
Finding cxx_stdlib(const Situation& situation);
Finding duplicate_registration(const Situation& situation);
/// Finds libraries of another torch that LD_LIBRARY_PATH puts in the place of torch's own.
Finding foreign_libtorch(const Situation& situation);
Finding gpu_arch(const Situation& situation);
Finding gpu_driver(const Situation& situation);
Finding import_order(const Situation& situation);
Finding missing_library(const Situation& situation);
/// Finds a Python package that is absent. This rule is only for a failure that no binary explains.
Finding missing_module(const Situation& situation);
Finding numpy_abi(const Situation& situation);
/// Finds that torch itself cannot use the installed NumPy.
Finding numpy_of_torch(const Situation& situation);
/// Finds that the target machine's glibc is too old for the binaries.
Finding old_glibc(const Situation& situation);
/// Finds that the target machine's libstdc++ lacks a symbol version that the binaries ask for.
Finding old_libstdcxx(const Situation& situation);
Finding own_symbol(const Situation& situation);
Finding platform(const Situation& situation);
Finding pybind11_abi(const Situation& situation);
Finding python_abi(const Situation& situation);
Finding python_api(const Situation& situation);
/// Finds a `version-guard` in the package's code, where `version_guard` goes by what a probe raised.
Finding refused_version(const Situation& situation);
Finding shadowed_install(const Situation& situation);
Finding slowdown(const Situation& situation);
Finding static_tls(const Situation& situation);
Finding system_runtime(const Situation& situation);
/// Blames the project's own tests. This rule is only for a probe whose failure no other rule explains.
Finding test_failed(const Situation& situation);
Finding timeout(const Situation& situation);
Finding torch_broken(const Situation& situation);
Finding torch_layout(const Situation& situation);
Finding torch_version(const Situation& situation);
Finding version_guard(const Situation& situation);
/// The cause to report when no rule fits.
Cause unknown(const Situation& situation);

Finding warn_of_borrowed_symbols(const Situation& situation);
Finding warn_of_cuda_libraries(const Situation& situation);
Finding warn_of_declared_torch(const Situation& situation);
Finding warn_of_driver(const Situation& situation);
Finding warn_of_torchs_own_needs(const Situation& situation);
Finding warn_of_torchs_numpy(const Situation& situation);
Finding warn_of_gil(const Situation& situation);
Finding warn_of_layouts(const Situation& situation);
Finding warn_of_missing_libraries(const Situation& situation);
Finding warn_of_new_ptx(const Situation& situation);
Finding warn_of_no_comparison(const Situation& situation);
Finding warn_of_no_gpu_code(const Situation& situation);
Finding warn_of_partial_code(const Situation& situation);
Finding warn_of_pybind11(const Situation& situation);
Finding warn_of_runtime_needs(const Situation& situation);
Finding warn_of_shared_namespaces(const Situation& situation);
Finding warn_of_shared_paths(const Situation& situation);
Finding warn_of_static_tls(const Situation& situation);
Finding warn_of_unserved_gpus(const Situation& situation);
/// The faults in the package's Python that an import may not reach, in one warning for each cause.
std::vector<Cause> warn_of_imports(const Situation& situation);
std::vector<Cause> warn_of_extra_bounds(const Situation& situation);

/// Whether the symbol is missing because a library of the CUDA toolkit is present but too old.
bool wants_newer_cuda_library(const MissingSymbol& symbol);

/// Why a build failed, given its first error and the rest of what it printed.
Cause build_failure(const BuildEvidence& build, std::string_view output);
/// The phrases with which NumPy refuses a module.
extern const std::initializer_list<std::string_view> numpy_complaints;
/// The phrases that report a duplicate registration.
extern const std::initializer_list<std::string_view> registration_complaints;
/// Finds hidden or doubled installs among the copies of one package. `copies` are in the order in which
/// Python searches.
Finding shadowed_copies(const std::vector<InstalledCopy>& copies, const PythonFacts& python);

}  // namespace matrix::rules
