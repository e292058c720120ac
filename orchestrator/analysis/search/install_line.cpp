#include "analysis/search/install_line.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnose/wording.hpp"
#include "fixes/torch_needs.hpp"
#include "gpu/coverage.hpp"

namespace matrix {

Installer installer_on_path(const Toolbox& tools) {
  const std::string path = lookup(tools.own, "PATH");
  const std::string active = lookup(tools.own, "VIRTUAL_ENV");
  const bool has_pip = !find_program("pip", active.empty() ? path : active + "/bin").empty();
  return {!has_pip && !find_program("uv", path).empty() ? Installer::Program::uv : Installer::Program::pip};
}

Installer installer_of(const Toolbox& tools, const fs::path& python, bool has_pip) {
  if (has_pip) return {Installer::Program::pip, python};
  const bool has_uv = !find_program("uv", lookup(tools.own, "PATH")).empty();
  return {Installer::Program::uv, python, has_uv ? "" : uv_command(tools, {}).words.front()};
}

IndexOptions options_of(const Indexes& indexes) {
  return {indexes.default_url, indexes.urls, indexes.find_links, indexes.no_index};
}

std::vector<Install> installs_of(const Solution& solution, const MachineSpec& machine) {
  Install set{.requirements = solution.install,
              .from = options_of(solution.indexes),
              .no_binary = join(solution.no_binary, ",")};
  const auto needs_torch = [](const SourcePackage& one) {
    return one.builds_with_torch || one.may_extend_torch();
  };
  if (std::ranges::none_of(solution.sources, needs_torch)) return {set};

  Install tools{.from = set.from};
  std::ranges::copy_if(set.requirements, std::back_inserter(tools.requirements),
                       [](const std::string& pin) { return required_name(pin) == "torch"; });
  Strings wanted = with_limits({"setuptools", "wheel", "ninja"}, needs_of_torch(solution.torch()).to_build);
  for (const SourcePackage& source : solution.sources) append(wanted, source.build_requirements);
  // torch's build tools import these two where they are there, and many a setup.py does.
  for (const char* name : {"numpy", "packaging"}) {
    if (solution.versions.contains(name)) wanted.emplace_back(name);
  }
  for (const std::string& text : wanted) {
    const std::string name = required_name(text);
    if (name == "torch" || std::ranges::count(tools.requirements, name, required_name) > 0) continue;
    const bool is_in_set = solution.versions.contains(name) && name != "setuptools";
    tools.requirements.push_back(is_in_set ? name + "==" + solution.versions.at(name) : text);
  }
  std::erase_if(set.requirements, [&](const std::string& pin) { return contains(tools.requirements, pin); });
  set.builds_in_place = true;
  if (std::ranges::any_of(solution.sources, &SourcePackage::may_extend_torch)) {
    set.variables = {"CXX=g++"};
    if (!machine.gpus.empty()) append(set.variables, {"FORCE_CUDA=1", architecture_setting(machine.gpus)});
  }
  return {tools, set};
}

std::string build_needs_of(const Solution& solution, const MachineSpec& machine) {
  Strings built;
  bool has_cuda = false;
  for (const SourcePackage& source : solution.sources) {
    if (!source.may_extend_torch()) continue;
    built.push_back(source.metadata.name + ' ' + source.metadata.version);
    has_cuda = has_cuda || source.has_cuda || (!source.unreadable.empty() && !machine.gpus.empty());
  }
  if (built.empty()) return {};
  std::string toolkit;
  if (has_cuda && !machine.gpus.empty() && is_amd(machine.gpus.front().architecture)) {
    toolkit = ", and for the GPU code ROCm's hipcc";
  } else if (has_cuda && !solution.cuda.empty()) {
    toolkit = fmt::format(", and for the GPU code CUDA {}'s nvcc on PATH", solution.cuda);
  } else if (has_cuda) {
    toolkit = ", and for the GPU code a CUDA build of torch with its nvcc";
  }
  return fmt::format("{} {} no wheel for this machine. Building takes {}{}.", listed(built),
                     built.size() == 1 ? "has" : "have", needs_of_torch(solution.torch()).compiler, toolkit);
}

}  // namespace matrix
