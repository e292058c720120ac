#include "commands/init/init.hpp"

#include <algorithm>

#include "commands/init/first_matrix.hpp"
#include "packages/wheel_name.hpp"
#include "services/build/sdist.hpp"
#include "services/resolve/resolver.hpp"
#include "session/services.hpp"
#include "spec/matrix_file.hpp"

namespace matrix {
namespace {

bool has_cpu_variants(const Toolbox& tools) {
  Network network = tools.network;
  network.timeout = 2;
  network.retries = false;
  try {
    transfer(network, {.url = variant_index(tools, "cpu") + "torch/", .head = true});
    return true;
  } catch (const InfrastructureError&) {
    return false;
  }
}

/// The nearest Python for which the index has a wheel of this torch, if it has none for any of `pythons`.
/// Otherwise empty, as also where the index does not answer.
std::string other_python_for(const CheckServices& services, const std::string& torch, Strings pythons) {
  const std::string range = Version::parse(torch) ? "==" + public_version(torch) : torch;
  // A range without an upper end has releases for new Pythons too.
  if (!Specifier::parse(range) || !contains_any(range, {"==", "<", "~="})) return {};
  const auto has_wheel = [&](const std::string& python) {
    return services.resolver.find_newest("torch" + range, {}, services.pythons.get(python), false)
        .has_value();
  };
  try {
    if (pythons.empty()) pythons = {services.pythons.default_version()};
    if (std::ranges::any_of(pythons, has_wheel)) return {};
    constexpr int oldest = 8;
    constexpr int most_steps_up = 3;
    const int own = number_after(pythons.back(), ".");
    for (int step = 1; own - step >= oldest || step <= most_steps_up; ++step) {
      for (const int minor : {own - step, own + step}) {
        const std::string python = "3." + std::to_string(minor);
        if (minor >= oldest && minor <= own + most_steps_up && has_wheel(python)) return python;
      }
    }
  } catch (const std::runtime_error&) {
    return {};
  }
  return {};
}

Project read_sdist(const Toolbox& tools, const fs::path& file) {
  const ScratchFolder folder;
  try {
    unpack_sdist(tools, file, folder.path());
  } catch (const std::runtime_error& fault) {
    throw BadInput(fault.what());
  }
  return read_project(folder.path());
}

}  // namespace

InitFiles propose_files(const InitOptions& options) {
  MatrixOptions settings;
  settings.missing_python = MissingPython::substitute;
  Services services(settings, {}, [](const Event&) {});
  const Toolbox& tools = services.tools;
  const bool is_sdist = fs::is_regular_file(options.folder) && sdist_version(file_name(options.folder));
  const Project project = is_sdist ? read_sdist(tools, options.folder) : read_project(options.folder);
  const fs::path top = is_sdist ? "." : options.folder;
  const fs::path file =
      options.output.empty() ? (top / "matrix.yaml").lexically_normal() : fs::path(options.output);
  InitFiles initial{project.package, file};
  if (!fs::exists(fs::symlink_status(file))) {
    Proposal proposal{fs::proximate(options.folder, fs::absolute(file).parent_path()), options.torches,
                      has_cpu_variants(tools)};
    for (const std::string& torch : options.torches.empty() ? Strings{""} : options.torches) {
      const std::string python =
          other_python_for(services.for_checks(), torch.empty() ? project.torch : torch, project.pythons);
      if (!python.empty()) proposal.pythons[torch] = python;
    }
    const std::string text = first_matrix(project, proposal);
    parse_matrix(text, file);
    initial.files.emplace_back(file, text);
  } else if (!options.workflow || !options.torches.empty()) {
    throw BadInput(file.string() + " is there already; name another file with -o");
  }
  if (!options.workflow) return initial;
  const fs::path workflow = (top / ".github/workflows/matrix.yml").lexically_normal();
  if (file == "-") throw BadInput("--workflow needs a matrix file to run; leave out -o -");
  if (fs::exists(fs::symlink_status(workflow))) throw BadInput(workflow.string() + " is there already");
  initial.files.emplace_back(workflow, first_workflow(fs::proximate(file, top)));
  return initial;
}

}  // namespace matrix
