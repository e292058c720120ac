#pragma once

#include "analysis/check/services.hpp"
#include "services/project_files/set_form.hpp"

namespace matrix {

/// The files of conda packages that meet `specs` on the services' machine. With `any_cuda`, builds for every
/// CUDA may be chosen, as befits specs that name their builds. Throws InfrastructureError.
Packages solve_conda_for_machine(const CheckServices& services, const CondaRequest& request, bool any_cuda);

/// The files of a selection's conda packages. `python` is the version that the user asks for, if any. Where
/// conda cannot solve a listing as a whole, only the packages of torch's are looked up, the selection becomes
/// partial, and `result` says what was left out. Throws InfrastructureError.
Packages solve_conda_part(const CheckServices& services, DeclaredSet& selection, const std::string& python,
                          ResolvedSet& result);

}  // namespace matrix
