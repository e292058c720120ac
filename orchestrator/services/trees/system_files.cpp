#include "services/trees/system_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "abi/library_names.hpp"
#include "abi/loader.hpp"
#include "packages/version.hpp"

namespace matrix {
namespace {

void read_loader_configuration(const FileTree& tree, const std::string& file, Strings& folders,
                               Strings& seen) {
  constexpr std::size_t most_files = 200;
  if (seen.size() == most_files || contains(seen, tree.resolve(file))) return;
  seen.push_back(tree.resolve(file));
  for (const std::string& whole : lines(tree.text(file))) {
    const std::string line = trim(whole.substr(0, whole.find('#')));
    if (line.starts_with('/')) folders.push_back(line);
    if (!line.starts_with("include ")) continue;
    const std::string pattern = fs::path(file).parent_path() / trim(line.substr(8));
    for (const std::string& name : tree.list(folder_of(pattern))) {
      if (matches(file_name(pattern), name))
        read_loader_configuration(tree, fmt::format("{}/{}", folder_of(pattern), name), folders, seen);
    }
  }
}

Strings loader_folders(const FileTree& tree) {
  Strings folders;
  Strings seen;
  read_loader_configuration(tree, "/etc/ld.so.conf", folders, seen);
  // ldconfig also indexes the folders that it is given, and its cache holds the path of each library.
  for (const std::string& path : split(tree.text("/etc/ld.so.cache"), '\0')) {
    if (path.starts_with('/') && is_library_name(path) && !contains(path, "glibc-hwcaps"))
      folders.push_back(folder_of(path));
  }
  for (const char* top : {"/lib", "/usr/lib"}) {
    for (const char* cpu : {"x86_64", "aarch64"}) folders.push_back(fmt::format("{}/{}-linux-gnu", top, cpu));
  }
  append(folders, {"/lib64", "/usr/lib64", "/lib", "/usr/lib"});
  Strings found;
  for (const std::string& folder : folders) {
    if (!contains(found, folder) && tree.is_folder(folder)) found.push_back(folder);
  }
  return found;
}

/// Not every release of glibc adds a symbol version, so its own statement is preferred.
std::string glibc_version(const FileTree& tree, const std::string& path, const Library& libc) {
  std::string newest;
  for (const std::string& version : libc.object.versions)
    keep_newest(newest, minor_version(version_in("GLIBC_", version)));
  if (const int minor = number_after(tree.text(path), "release version 2."); minor > 0)
    newest = fmt::format("2.{}", minor);
  return matches_any({"2.[0-9]", "2.[0-9][0-9]"}, newest) ? newest : "";
}

class TreeSource : public LibrarySource {
 public:
  explicit TreeSource(const FileTree& tree) : tree_(tree) {}
  const Library* open(const std::string& path) override { return tree_.library(path); }
  bool exists(const std::string& path) override { return !tree_.resolve(path).empty(); }

 private:
  const FileTree& tree_;
};

/// A stated glibc is compared by its number, in the rule for an old one.
std::string missing_version_in(const Closure& closure) {
  for (const FoundLibrary* user : closure.libraries) {
    for (const VersionNeed& need : user->object().version_needs) {
      const auto found = closure.by_name.find(need.library);
      if (found == closure.by_name.end() || need.version.starts_with("GLIBC_") ||
          !is_system_library(need.library))
        continue;
      const Strings& versions = found->second->object().versions;
      if (!versions.empty() && !contains(versions, need.version))
        return fmt::format("{}: version `{}' not found (required by {})", found->second->path, need.version,
                           user->path);
    }
  }
  return {};
}

}  // namespace

void read_system_files(InstalledSet& set) {
  const FileTree& tree = *set.files;
  set.library_folders = loader_folders(tree);
  for (const std::string& folder : set.library_folders) {
    const std::string path = folder + "/libc.so.6";
    try {
      const Library* libc = tree.library(path);
      const std::string cpu = libc == nullptr ? "" : replace_all(libc->object.machine, "-", "_");
      // A system with a cross compiler has a second glibc.
      if ((cpu != "x86_64" && cpu != "aarch64") ||
          (!set.machine.platform.empty() && set.machine.platform.cpu != cpu))
        continue;
      set.machine.platform = {System::gnu_linux, cpu};
      set.machine.glibc = glibc_version(tree, path, *libc);
      break;
    } catch (const BadBinary& fault) {
      set.warnings.emplace_back(fault.what());
    }
  }
  for (const std::string& name : tree.list("/usr/local/cuda/compat")) {
    if (matches("libcuda.so.[1-9][0-9][0-9].*", name))
      set.bundled_driver = name.substr(name.find_first_of("123456789"));
  }
}

std::string torch_load_error(const InstalledSet& set) {
  TreeSource source(*set.files);
  const Machine machine = set.machine_for({});
  Loader loader(source, set.base, machine);
  if (!set.base.python.executable.empty()) loader.set_program(loader.try_open(set.base.python.executable));
  // torch looks in NVIDIA's wheels for what no search path leads to.
  for (const InstalledPackage& package : set.packages) {
    for (const std::string& path : package.facts.files | std::views::keys) {
      if (!is_gpu_library(file_name(path)) && !path.starts_with("nvidia/")) continue;
      if (const FoundLibrary* library = loader.try_open(fmt::format("{}/{}", package.site, path)))
        loader.offer(*library);
    }
  }
  for (const char* name : {"libtorch_global_deps.so", "libtorch_python.so"}) {
    const auto path = std::ranges::find(set.base.torch.libraries, name, file_name);
    const FoundLibrary* root = path == set.base.torch.libraries.end() ? nullptr : loader.try_open(*path);
    if (root == nullptr) continue;
    const Closure closure = loader.load(*root);
    for (const std::string& missing : closure.missing) {
      if (!is_driver_library(missing) && !is_library_of_python(missing, ""))
        return missing + ": cannot open shared object file: No such file or directory";
    }
    if (std::string error = missing_version_in(closure); !error.empty()) return error;
    for (const FoundLibrary* library : closure.libraries) loader.preload(*library);
  }
  return {};
}

}  // namespace matrix
