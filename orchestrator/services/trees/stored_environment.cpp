#include "services/trees/stored_environment.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "services/trees/image.hpp"
#include "services/trees/layered_tree.hpp"
#include "services/trees/site_packages.hpp"
#include "services/trees/system_files.hpp"

namespace matrix {
namespace {

/// Where the files of an archive that holds only an environment appear to be.
constexpr const char* archive_prefix = "/environment";

/// The path and the tag in an argument such as "layout:v2". An existing path has no tag.
std::pair<fs::path, std::string> path_and_tag(const std::string& argument) {
  std::error_code ignored;
  for (std::size_t end = argument.size(); end != 0 && end != std::string::npos;
       end = argument.rfind(':', end - 1)) {
    if (fs::exists(argument.substr(0, end), ignored))
      return {argument.substr(0, end), argument.substr(std::min(end + 1, argument.size()))};
  }
  return {argument, ""};
}

/// Whether a folder holds a whole system, and not only an environment.
bool is_root(const FileTree& tree, const std::string& folder) {
  if (tree.is_file(folder + "/pyvenv.cfg") || tree.is_folder(folder + "/conda-meta")) return false;
  return std::ranges::any_of(Strings{"/usr", "/etc/ld.so.conf", "/etc/os-release", "/opt", "/lib64/libc.so.6",
                                     "/lib/x86_64-linux-gnu"},
                             [&](const std::string& path) { return !tree.resolve(folder + path).empty(); });
}

std::shared_ptr<const FileTree> tree_of_layers(const Image& image, const std::string& name,
                                               const std::string& top) {
  auto tree = std::make_shared<LayeredTree>(name);
  for (const std::shared_ptr<const Layer>& layer : image.layers)
    tree->add({layer,
               [top](std::string_view path) { return path.empty() ? "" : fmt::format("{}/{}", top, path); }});
  return tree;
}

void take_platform_of_torch(InstalledSet& set) {
  const auto core = std::ranges::find_if(set.base.torch.libraries, [](const std::string& path) {
    return matches_any({"*/libc10.so", "*/c10.dll"}, path);
  });
  if (core == set.base.torch.libraries.end() || set.find("torch")->trouble) return;
  const std::string machine = set.files->library(*core)->object.machine;
  if (machine == "Windows x86-64") set.machine.platform = {System::windows, "x86_64"};
  if (machine == "x86-64" || machine == "aarch64")
    set.machine.platform = {System::gnu_linux, replace_all(machine, "-", "_")};
}

void read_system(const ImageConfig& config, const std::string& wanted, const std::string& name,
                 InstalledSet& set) {
  set.is_system = true;
  set.base.folders = {"/"};
  for (const std::string& folder : split(lookup(config.variables, "LD_LIBRARY_PATH"), ':'))
    set.base.library_path.push_back(folder.starts_with('/') ? folder
                                                            : fmt::format("{}/{}", config.folder, folder));
  read_site_packages(python_of_system(*set.files, config, wanted, name, set.warnings), set);
  take_platform_of_torch(set);
  read_system_files(set);
  if (const InstalledPackage* torch = set.find("torch"); torch != nullptr && !torch->trouble)
    set.base.torch.failure = torch_load_error(set);
}

void read_prefix(const std::string& prefix, const std::string& wanted, InstalledSet& set) {
  set.base.folders = {prefix};
  read_site_packages(python_at(*set.files, prefix, wanted), set);
  take_platform_of_torch(set);
  if (!set.machine.platform.empty()) set.machine.detected = {"platform"};
  if (contains(replace_all(lower(set.files->text(prefix + "/pyvenv.cfg")), " ", ""),
               "include-system-site-packages=true"))
    set.warnings.push_back(
        "the environment also imports the packages of its base Python, which are not judged");
}

void read_archive(const fs::path& path, const std::string& tag, const EnvironmentChoice& choice,
                  const Cache& cache, const Listener& listener, InstalledSet& set) {
  const Image image = read_image(path, {tag, choice.cpu}, cache, listener);
  set.files = tree_of_layers(image, path, "");
  if (!image.config.system.empty() || !image.config.layer_hashes.empty() || is_root(*set.files, ""))
    return read_system(image.config, choice.python, path, set);
  // An environment is packed from inside its folder, or from beside it.
  const Strings top = set.files->list("");
  set.files = tree_of_layers(image, path, archive_prefix);
  const bool is_wrapped = top.size() == 1 && top.front() != "lib";
  read_prefix(is_wrapped ? fmt::format("{}/{}", archive_prefix, top.front()) : archive_prefix, choice.python,
              set);
}

void read_folder(const fs::path& path, const std::string& wanted, InstalledSet& set) {
  const std::string folder = fs::canonical(path);
  set.files = tree_of_folder("/");
  // umoci and runc keep a root beside the configuration of its process.
  const bool is_bundle = fs::is_directory(path / "rootfs") && fs::is_regular_file(path / "config.json");
  if (!is_bundle && !is_root(*set.files, folder)) return read_prefix(folder, wanted, set);
  ImageConfig config;
  try {
    if (is_bundle)
      config = parse_image_config(read_file(path / "config.json", ArchiveLimits::manifest_bytes));
  } catch (const std::exception&) {
    throw BadInput((path / "config.json").string() + " is not the configuration of a container");
  }
  set.files = tree_of_folder(is_bundle ? path / "rootfs" : path);
  read_system(config, wanted, path, set);
}

}  // namespace

bool is_stored_environment(const std::string& argument) {
  const fs::path path = path_and_tag(argument).first;
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return fs::is_directory(path, ignored);
  try {
    return TarReader::may_start(read_file(path, 512));
  } catch (const fs::filesystem_error&) {
    return false;  // The reader of text files says why.
  }
}

std::shared_ptr<const InstalledSet> read_stored_environment(const std::string& argument,
                                                            const EnvironmentChoice& choice,
                                                            const Cache& cache, const Listener& listener) {
  const auto [path, tag] = path_and_tag(argument);
  auto set = std::make_shared<InstalledSet>();
  try {
    if (fs::is_directory(path) && !is_image_folder(path)) {
      read_folder(path, choice.python, *set);
    } else {
      read_archive(path, tag, choice, cache, listener, *set);
    }
  } catch (const BadBinary& fault) {
    throw BadInput(fault.what());
  }
  return set->base.python.path.empty() && !set->is_system ? nullptr : set;
}

}  // namespace matrix
