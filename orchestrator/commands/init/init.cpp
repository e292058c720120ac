#include "commands/init/init.hpp"

#include <fmt/format.h>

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

constexpr int oldest_minor = 8;

bool allows_python(const Specifier& range, const std::string& python) {
  return range.admits(newest_patch(python.substr(0, python.find('t'))));
}

/// The Pythons of the matrix: those that are asked for, or else cibuildwheel's, or else the nearest to
/// python3's that the project allows. It is empty if python3's will do.
Strings choose_pythons(Pythons& pythons, const Strings& asked, const Project& project) {
  const std::string range = project.requires_python.text();
  const auto is_allowed = [&](const std::string& python) {
    return allows_python(project.requires_python, python);
  };
  for (const std::string& python : asked) {
    if (!matches_any({"3.[0-9]", "3.[0-9][0-9]", "3.[0-9][0-9]t", "3.[0-9]*.[0-9]*"}, python))
      throw BadInput(fmt::format("--python takes versions such as 3.12, not '{}'", python));
    if (!is_allowed(python))
      throw BadInput(fmt::format("--python {}: {} requires Python {}", python, project.package, range));
  }
  if (!asked.empty()) return asked;
  Strings chosen;
  for (const std::string& python : project.pythons) {
    if (is_allowed(python)) chosen.push_back(python);
  }
  if (!chosen.empty() || range.empty() || is_allowed(pythons.default_version())) return chosen;
  constexpr int newest_minor = 19;
  const int own = number_after(pythons.default_version(), ".");
  for (int step = 1; step <= newest_minor - oldest_minor; ++step) {
    for (const int minor : {own + step, own - step}) {
      const std::string python = "3." + std::to_string(minor);
      if (minor >= oldest_minor && minor <= newest_minor && is_allowed(python)) chosen.push_back(python);
    }
  }
  if (chosen.empty())
    throw BadInput(fmt::format("{} requires Python {}; name one with --python", project.package, range));
  const auto here =
      std::ranges::find_if(chosen, [&](const std::string& one) { return !pythons.get(one).substitute; });
  return {here == chosen.end() ? chosen.front() : *here};
}

/// Whether the index has the tools of the proposed repair, for each of these Pythons.
bool has_repair_tools(const CheckServices& services, Strings pythons) {
  try {
    if (pythons.empty()) pythons = {services.pythons.default_version()};
    return std::ranges::all_of(pythons, [&](const std::string& version) {
      const Interpreter& python = services.pythons.get(version);
      // Earlier releases of auditwheel lack --allow-pure-python-wheel.
      return services.resolver.find_newest("auditwheel>=6.5", {}, python, false) &&
             services.resolver.find_newest("patchelf", {}, python, false);
    });
  } catch (const std::runtime_error&) {
    return false;
  }
}

/// The nearest Python for which the index has a wheel of this torch, if it has none for any of `pythons`.
/// Otherwise empty, as also where the index does not answer.
std::string other_python_for(const CheckServices& services, const std::string& torch, Strings pythons,
                             const Specifier& allowed) {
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
    constexpr int most_steps_up = 3;
    const int own = number_after(pythons.back(), ".");
    for (int step = 1; own - step >= oldest_minor || step <= most_steps_up; ++step) {
      for (const int minor : {own - step, own + step}) {
        const std::string python = "3." + std::to_string(minor);
        if (minor >= oldest_minor && minor <= own + most_steps_up && allows_python(allowed, python) &&
            has_wheel(python))
          return python;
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
  const fs::path top = is_sdist ? "." : options.folder;
  const fs::path file =
      options.output.empty() ? (top / "matrix.yaml").lexically_normal() : fs::path(options.output);
  InitFiles initial{file, file};
  if (!fs::exists(fs::symlink_status(file))) {
    const Project project = is_sdist ? read_sdist(tools, options.folder) : read_project(options.folder);
    initial.package = project.package;
    Proposal proposal{fs::proximate(options.folder, fs::absolute(file).parent_path()), options.torches,
                      has_cpu_variants(tools)};
    proposal.matrix_pythons = choose_pythons(services.for_checks().pythons, options.pythons, project);
    for (const std::string& torch : options.torches.empty() ? Strings{""} : options.torches) {
      const std::string python =
          other_python_for(services.for_checks(), torch.empty() ? project.torch : torch,
                           proposal.matrix_pythons, project.requires_python);
      if (!python.empty() && options.pythons.empty()) proposal.pythons[torch] = python;
    }
    Strings all_pythons = proposal.matrix_pythons;
    for (const auto& [torch, python] : proposal.pythons) append_once(all_pythons, python);
    proposal.repairs = project.compiles && has_repair_tools(services.for_checks(), all_pythons);
    initial.left_out = project.left_out;
    if (project.compiles && !proposal.repairs)
      initial.left_out.emplace_back(
          "the wheel's repair, since the index has no auditwheel and patchelf for it");
    Strings unbuilt;
    for (const std::string& python : project.pythons) {
      if (!contains(proposal.matrix_pythons, python)) unbuilt.push_back(python);
    }
    if (!unbuilt.empty()) initial.left_out.push_back("cibuildwheel's Python " + join(unbuilt, ", "));
    const std::string text = first_matrix(project, proposal);
    parse_matrix(text, file);
    initial.files.emplace_back(file, text);
  } else if (!options.workflow || !options.torches.empty() || !options.pythons.empty()) {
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
