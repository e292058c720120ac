#include "analysis/check/conda_part.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/drivers.hpp"
#include "services/project_files/conda_names.hpp"
#include "services/tools/conda.hpp"

namespace matrix {

Packages solve_conda_for_machine(const CheckServices& services, const CondaRequest& request, bool any_cuda) {
  const Machine& machine = services.machine();
  StringMap variables;
  if (machine.foreign) variables["CONDA_SUBDIR"] = conda_subdir(machine.platform());
  if (machine.system == System::gnu_linux && (any_cuda || machine.foreign || !machine.stated.glibc.empty()))
    variables["CONDA_OVERRIDE_GLIBC"] = any_cuda || machine.glibc.empty() ? "2.99" : machine.glibc;
  // conda takes a build for CUDA only where it sees a driver that runs it.
  const std::string cuda =
      machine.stated.driver.empty() ? "" : cuda_of_driver(machine.stated.driver, machine.system);
  if (any_cuda || !machine.stated.gpus.empty() || !cuda.empty())
    variables["CONDA_OVERRIDE_CUDA"] = any_cuda || cuda.empty() ? "99" : cuda + ".99";
  Packages packages =
      solve_conda(services.tools, request.specs, request.channels, request.with_dependencies, variables);
  for (Package& package : packages)
    package.url = services.resolver.authorize(package.url, {.urls = request.channels});
  return packages;
}

Packages solve_conda_part(const CheckServices& services, DeclaredSet& selection, const std::string& python,
                          ResolvedSet& result) {
  CondaRequest request = selection.conda;
  if (request.specs.empty()) {
    for (Package& package : request.packages) package.url = services.resolver.authorize(package.url, {});
    return request.packages;
  }
  if (!selection.is_listing && !python.empty()) request.specs.push_back("python=" + python);
  try {
    return solve_conda_for_machine(services, request, selection.is_listing);
  } catch (const InfrastructureError& trouble) {
    if (!selection.is_listing || trouble.state() != State::unavailable || find_conda(services.tools).empty())
      throw;
    // An environment that was changed by force, or has a package that its channel has withdrawn, has no
    // solution.
    Packages packages;
    request.with_dependencies = false;
    for (const std::string& spec : selection.conda.specs) {
      if (required_name(spec) != "python" && !contains(required_name(spec), "torch")) continue;
      request.specs = {spec};
      std::ranges::move(solve_conda_for_machine(services, request, true), std::back_inserter(packages));
    }
    if (const std::size_t left =
            selection.conda.specs.size() - std::min(packages.size(), selection.conda.specs.size());
        left > 0)
      result.unpublished.push_back(
          {fmt::format("{} more of conda", left), {State::unavailable, trouble.what()}});
    selection.is_partial = true;
    return packages;
  }
}

}  // namespace matrix
