#pragma once

// A file of this folder for each cause. A rule gives its cause if the situation shows that fault, whatever
// else is wrong; diagnose.cpp puts them in order. A warning is about something that works here.

#include <fmt/format.h>

#include <algorithm>

#include "diagnose/wording.hpp"
#include "fixes/install.hpp"
#include "model/findings.hpp"
#include "packages/requirement.hpp"

namespace matrix::rules {

using Finding = std::optional<Cause>;

Finding borrowed_symbol(const Situation& situation);
Finding build(const Situation& situation);
Finding cpu_only(const Situation& situation);
Finding crash(const Situation& situation);
Finding cuda_libraries(const Situation& situation);
Finding cxx11_abi(const Situation& situation);
Finding cxx_stdlib(const Situation& situation);
Finding duplicate_registration(const Situation& situation);
Finding foreign_libtorch(const Situation& situation);
Finding gpu_arch(const Situation& situation);
Finding gpu_driver(const Situation& situation);
Finding import_order(const Situation& situation);
Finding missing_library(const Situation& situation);
Finding numpy_abi(const Situation& situation);
Finding numpy_of_torch(const Situation& situation);
Finding old_glibc(const Situation& situation);
Finding own_symbol(const Situation& situation);
Finding platform(const Situation& situation);
Finding pybind11_abi(const Situation& situation);
Finding python_abi(const Situation& situation);
Finding shadowed_install(const Situation& situation);
Finding slowdown(const Situation& situation);
Finding static_tls(const Situation& situation);
Finding system_runtime(const Situation& situation);
/// Only for a probe whose failure no other rule explains.
Finding test_failed(const Situation& situation);
Finding timeout(const Situation& situation);
Finding torch_broken(const Situation& situation);
Finding torch_layout(const Situation& situation);
Finding torch_version(const Situation& situation);
Finding version_guard(const Situation& situation);
Cause unknown(const Situation& situation);

Finding warn_of_borrowed_symbols(const Situation& situation);
Finding warn_of_cuda_libraries(const Situation& situation);
Finding warn_of_declared_torch(const Situation& situation);
Finding warn_of_driver(const Situation& situation);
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

/// Whether a library of the CUDA toolkit is there, and too old for the symbol.
bool wants_newer_cuda_library(const MissingSymbol& symbol);

/// Why a build failed, given its first error and the rest of what it printed.
Cause build_failure(const BuildEvidence& build, std::string_view output);
/// The lines of `text` in which NumPy, or torch's registry, says that something is wrong.
Strings numpy_complaints(std::string_view text);
Strings registration_complaints(std::string_view text);
/// For the copies of one package, in the order in which Python searches: hidden and doubled ones.
Finding shadowed_copies(const std::vector<Copy>& copies, const PythonFacts& python);

}  // namespace matrix::rules
