#include "services/trees/interpreters.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/state.hpp"
#include "packages/version.hpp"

namespace matrix {
namespace {

constexpr const char* default_search_path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// "3.12" of "python3.12". Empty for any other name.
std::string version_in_name(const std::string& name) {
  return matches_any({"python3.[0-9]", "python3.[0-9][0-9]", "python3.[0-9][0-9]t"}, name) ? name.substr(6)
                                                                                           : "";
}

StringMap settings_of_venv(const FileTree& tree, const std::string& prefix) {
  StringMap settings;
  for (const std::string& line : lines(tree.text(prefix + "/pyvenv.cfg")))
    settings[trim(line.substr(0, line.find('=')))] = trim(line.substr(line.find('=') + 1));
  return settings;
}

Strings sites_of_prefix(const std::string& prefix, const std::string& version) {
  Strings sites;
  // The Pythons of Debian and Fedora look under /usr/local first, where pip installs for them.
  for (const std::string& top : prefix == "/usr" ? Strings{"/usr/local", "/usr"} : Strings{prefix}) {
    for (const char* lib : {"lib64", "lib"}) {
      for (const char* name : {"site-packages", "dist-packages"})
        sites.push_back(fmt::format("{}/{}/python{}/{}", top, lib, version, name));
    }
  }
  append(sites, {prefix + "/lib/python3/dist-packages", prefix + "/Lib/site-packages",
                 prefix + "/lib/site-packages"});
  return sites;
}

/// Adds the folders that exist, each with those that its .pth files name.
void add_sites(const FileTree& tree, const Strings& sites, Strings& path) {
  for (const std::string& site : sites) {
    if (!tree.is_folder(site)) continue;
    append_once(path, tree.resolve(site));
    for (const std::string& name : tree.list(site)) {
      for (const std::string& line :
           name.ends_with(".pth") ? lines(tree.text(fmt::format("{}/{}", site, name))) : Strings()) {
        const std::string folder =
            line.starts_with('/') ? trim(line) : fmt::format("{}/{}", site, trim(line));
        if (!trim(line).empty() && !starts_with_any(line, {"#", "import "}) && tree.is_folder(folder))
          append_once(path, tree.resolve(folder));
      }
    }
  }
}

/// The versions of Python that have a folder under the prefix.
Strings versions_under(const FileTree& tree, const std::string& prefix) {
  Strings versions;
  for (const char* lib : {"/lib", "/lib64"}) {
    for (const std::string& name : tree.list(prefix + lib)) {
      // conda links python3.1 to python3.10, for tools that cut the number short.
      const std::string version =
          version_in_name(file_name(tree.resolve(fmt::format("{}{}/{}", prefix, lib, name))));
      if (!version.empty()) append_once(versions, version);
    }
  }
  return versions;
}

bool has_torch(const FileTree& tree, const TreePython& python) {
  return std::ranges::any_of(python.path, [&](const std::string& site) {
    return tree.is_folder(site + "/torch/lib") || tree.is_file(site + "/torch/__init__.py") ||
           std::ranges::any_of(tree.list(site),
                               [](const std::string& name) { return matches("torch-[0-9]*-info", name); });
  });
}

/// The environment under a prefix of a system, as a container with this configuration would see it.
TreePython python_in_system(const FileTree& tree, const ImageConfig& config, const std::string& prefix,
                            const std::string& version) {
  TreePython python{prefix, version};
  for (const std::string& name : {"python" + version, std::string("python3"), std::string("python")}) {
    const std::string real = tree.resolve(fmt::format("{}/bin/{}", prefix, name));
    if (python.executable.empty() && !real.empty() && version_in_name(file_name(real)) == version)
      python.executable = real;
  }
  for (const std::string& entry : split(lookup(config.variables, "PYTHONPATH"), ':')) {
    const std::string folder = entry.starts_with('/') ? entry : fmt::format("{}/{}", config.folder, entry);
    if (tree.is_folder(folder) && tree.resolve(folder) != "/") append_once(python.path, tree.resolve(folder));
  }
  const StringMap venv = settings_of_venv(tree, prefix);
  if (!venv.empty()) add_sites(tree, sites_of_prefix(prefix, version), python.path);
  if (!venv.empty() && lower(lookup(venv, "include-system-site-packages")) != "true") return python;
  const std::string user = config.user.substr(0, config.user.find(':'));
  const std::string home = lookup(config.variables, "HOME",
                                  user.empty() || user == "root" || user == "0" ? "/root" : "/home/" + user);
  if (lookup(config.variables, "PYTHONNOUSERSITE").empty())
    add_sites(tree, sites_of_prefix(lookup(config.variables, "PYTHONUSERBASE", home + "/.local"), version),
              python.path);
  add_sites(tree, sites_of_prefix(venv.empty() ? prefix : folder_of(lookup(venv, "home")), version),
            python.path);
  return python;
}

/// The environment of the interpreter at `program`. Its path is empty if there is no such interpreter.
TreePython python_of_program(const FileTree& tree, const ImageConfig& config, const std::string& program) {
  const std::string real = tree.is_file(program) ? tree.resolve(program) : "";
  const std::string beside =
      folder_of(tree.is_folder(folder_of(program)) ? tree.resolve(folder_of(program)) : folder_of(program));
  const bool is_venv = tree.is_file(beside + "/pyvenv.cfg");
  if (real.empty() && !is_venv) return {};
  const std::string prefix = is_venv ? beside : folder_of(folder_of(real));
  const Strings versions = versions_under(tree, prefix);
  std::string version = version_in_name(file_name(real));
  if (versions.size() == 1 && (version.empty() || is_venv)) version = versions.front();
  return python_in_system(tree, config, prefix, version);
}

/// The environment of the container's own command, and that of the first Python on its PATH.
std::vector<TreePython> default_pythons(const FileTree& tree, const ImageConfig& config) {
  std::vector<TreePython> found;
  const std::string command = config.command.empty() ? "" : config.command.front();
  if (command.starts_with('/') &&
      (contains(file_name(command), "python") || tree.is_file(folder_of(command) + "/../pyvenv.cfg")))
    found.push_back(python_of_program(
        tree, config, contains(file_name(command), "python") ? command : folder_of(command) + "/python"));
  for (const std::string& name :
       matches("python3*", command) ? Strings{command} : Strings{"python", "python3"}) {
    for (const std::string& folder : split(lookup(config.variables, "PATH", default_search_path), ':')) {
      TreePython python = python_of_program(tree, config, fmt::format("{}/{}", folder, name));
      if (python.path.empty()) continue;
      found.push_back(std::move(python));
      break;
    }
  }
  return found;
}

/// Every environment that has a torch of its own. The caches of installers hold no environment.
std::vector<TreePython> pythons_with_torch(const FileTree& tree, const ImageConfig& config) {
  std::vector<TreePython> found;
  tree.walk("", [&](const std::string& path, const FileTree::Status& status) {
    const std::string name = file_name(path);
    if (status.kind != FileTree::Kind::folder || path == "/proc" || path == "/sys" || name == "pkgs" ||
        name == ".cache")
      return false;
    if (name != "site-packages" && name != "dist-packages") return true;
    const std::string version = version_in_name(file_name(folder_of(path)));
    if (!has_torch(tree, {.path = {path}})) return false;
    TreePython python = python_in_system(tree, config, folder_of(folder_of(folder_of(path))), version);
    append_once(python.path, path);
    found.push_back(std::move(python));
    return false;
  });
  return found;
}

}  // namespace

TreePython python_at(const FileTree& tree, const std::string& folder, const std::string& wanted) {
  const Strings versions = versions_under(tree, folder);
  const StringMap venv = settings_of_venv(tree, folder);
  const std::string stated = minor_version(lookup(venv, "version", lookup(venv, "version_info")));
  TreePython python{folder, stated};
  for (const std::string& version : versions) {
    const TreePython other{.path = sites_of_prefix(folder, version)};
    if (versions.size() == 1 || version == wanted || (!contains(versions, wanted) && has_torch(tree, other)))
      python.version = version;
  }
  add_sites(tree, sites_of_prefix(folder, python.version), python.path);
  const std::string program = tree.resolve(fmt::format("{}/bin/python{}", folder, python.version));
  if (!program.empty() && is_inside(program, folder) && venv.empty()) python.executable = program;
  if (python.path.empty() && std::ranges::any_of(tree.list(folder), [](const std::string& name) {
        return name.ends_with(".dist-info");
      })) {
    python.version = version_in_name(file_name(folder_of(folder)));
    add_sites(tree, {folder}, python.path);
  }
  return python;
}

TreePython python_of_system(const FileTree& tree, const ImageConfig& config, const std::string& wanted,
                            const std::string& name, Strings& warnings) {
  if (wanted.starts_with('/')) {
    TreePython python =
        python_of_program(tree, config, tree.is_folder(wanted) ? wanted + "/bin/python" : wanted);
    if (python.path.empty()) python = python_at(tree, wanted, "");
    if (python.path.empty()) throw BadInput(fmt::format("{} has no Python at {}", name, wanted));
    return python;
  }
  const auto is_unfit = [&](const TreePython& one) {
    return !has_torch(tree, one) || (!wanted.empty() && !one.version.empty() &&
                                     one.version != minor_version(wanted) && one.version != wanted);
  };
  const std::vector<TreePython> defaults = default_pythons(tree, config);
  if (const auto found = std::ranges::find_if_not(defaults, is_unfit); found != defaults.end()) return *found;
  std::vector<TreePython> others = pythons_with_torch(tree, config);
  if (!std::ranges::all_of(others, is_unfit)) std::erase_if(others, is_unfit);
  if (others.empty()) return defaults.empty() ? TreePython() : defaults.front();
  if (others.size() > 1) {
    Strings prefixes;
    for (const TreePython& one : others) prefixes.push_back(one.prefix);
    throw BadInput(
        fmt::format("{} has a torch in {}, and none for the Python on its PATH; name one, as in --python {}",
                    name, join(prefixes, " and in "), prefixes.front()));
  }
  if (!defaults.empty() && wanted.empty())
    warnings.push_back(
        fmt::format("the Python on the PATH of {} has no torch, so the environment {} is judged", name,
                    others.front().prefix));
  return others.front();
}

}  // namespace matrix
