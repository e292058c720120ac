#include "commands/init/init.hpp"

#include "commands/init/first_matrix.hpp"
#include "packages/wheel_name.hpp"
#include "services/build/sdist.hpp"
#include "services/resolve/resolver.hpp"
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
  const Toolbox tools("");
  const bool is_sdist = fs::is_regular_file(options.folder) && sdist_version(file_name(options.folder));
  const Project project = is_sdist ? read_sdist(tools, options.folder) : read_project(options.folder);
  const fs::path top = is_sdist ? "." : options.folder;
  const fs::path file =
      options.output.empty() ? (top / "matrix.yaml").lexically_normal() : fs::path(options.output);
  InitFiles initial{project.package, file};
  if (!fs::exists(fs::symlink_status(file))) {
    const std::string text =
        first_matrix(project, {fs::proximate(options.folder, fs::absolute(file).parent_path()),
                               options.torches, has_cpu_variants(tools)});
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
