#include "services/scan/environment.hpp"

#include <algorithm>
#include <cctype>
#include <list>
#include <map>

#include "abi/library_names.hpp"
#include "abi/torch_use.hpp"
#include "services/scan/files.hpp"
#include "system/binary/elf.hpp"

namespace matrix {
namespace {

struct Distribution {
  Metadata metadata;
  Strings entries;    ///< The names at the top of its folder under which it installed anything.
  Strings defines;    ///< Those that are modules, or packages whose __init__.py is its own.
  Strings libraries;  ///< The paths of its shared libraries, from the top of its folder.
  Strings packages;   ///< The folders whose __init__.py is its own, from the top of its folder.
  bool is_plugin = false;
  bool from_conda = false;
  bool from_wheel = false;
};

/// A file or a folder directly on Python's path.
struct Root {
  std::string name;  ///< What `import` calls it.
  fs::path path;
  bool importable = false;  ///< A module or a regular package, which hides any later one of its name.
  std::vector<const Distribution*> owners;
  Strings versions;
  Strings binaries;
  Strings torch_binaries;
};

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// Empty if the file cannot be read: an environment that is being examined may be in any state.
std::string text_of(const fs::path& file) {
  try {
    return read_file(file);
  } catch (const std::system_error&) {
    return {};
  }
}

bool is_identifier(const std::string& name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  });
}

void add_once(Strings& list, const std::string& item) {
  if (!contains(list, item)) list.push_back(item);
}

Distribution read_distribution(const fs::path& info) {
  const bool egg = info.extension() == ".egg-info";
  Distribution distribution{.metadata = Metadata::parse(text_of(info / (egg ? "PKG-INFO" : "METADATA")))};
  distribution.from_conda =
      trim(text_of(info / "INSTALLER")) == "conda" || (egg && is_there(info / "../../../../conda-meta"));
  distribution.from_wheel = is_from_wheel(info);
  distribution.is_plugin = contains(text_of(info / "entry_points.txt"), "[torch.backends]");
  if (egg) distribution.entries = distribution.defines = lines(text_of(info / "top_level.txt"));
  for (const std::string& line : lines(text_of(info / "RECORD"))) {
    const std::string path = replace_all(line.substr(0, line.find(',')), "\"", "");
    const std::string top = path.substr(0, path.find('/'));
    add_once(distribution.entries, top);
    if (path == top || path == top + "/__init__.py") add_once(distribution.defines, top);
    if (is_library_name(path)) distribution.libraries.push_back(path);
    if (path.ends_with("/__init__.py")) distribution.packages.push_back(path.substr(0, path.rfind('/')));
  }
  return distribution;
}

/// Whether a binary takes anything from torch. One that cannot be read may.
bool may_use_torch(const std::string& path, bool declares_torch) {
  try {
    return uses_torch(read_elf(path, ReadDepth::without_exports));
  } catch (const BadBinary&) {
    return declares_torch;
  }
}

/// The folders that an editable install's import hook maps packages to: `MAPPING = {'name': '/path'}`.
std::vector<Root> editable_roots(const fs::path& finder) {
  std::vector<Root> roots;
  for (const std::string& line : lines(text_of(finder))) {
    if (!line.starts_with("MAPPING")) continue;
    const Strings parts = split(line, '\'');
    for (std::size_t i = 1; i + 2 < parts.size(); i += 4) {
      roots.push_back({.name = parts[i], .path = parts[i + 2], .importable = true});
    }
  }
  return roots;
}

class EnvironmentScanner {
 public:
  explicit EnvironmentScanner(const PythonFacts& python) {
    Strings seen;
    for (const std::string& entry : python.path) {
      std::error_code error;
      const fs::path folder = fs::canonical(entry, error);
      const bool standard_library = is_there(folder / "os.py") || folder.filename() == "lib-dynload";
      if (error || standard_library || contains(seen, folder.string())) continue;
      seen.push_back(folder);
      read_folder(folder);
    }
    // Import hooks are asked after the path.
    roots_.insert(roots_.end(), hooked_.begin(), hooked_.end());
    for (Root& root : roots_) find_binaries(root);
  }

  EnvironmentScan finish(const Strings& also) const {
    EnvironmentScan result{.torch_from_conda =
                               std::ranges::any_of(distributions_, [](const Distribution& one) {
                                 return one.from_conda && one.metadata.name == "torch";
                               })};
    Strings names{"torch"};
    std::map<const void*, std::size_t> groups;
    for (const Root& root : roots_) {
      for (const Distribution* owner : owners_to_examine(root, also)) {
        if (root.importable) add_once(names, root.name);
        if (is_hidden(root) || root.name == "torch" || (owner == nullptr && !root.owners.empty())) continue;
        const auto [group, is_new] = groups.emplace(
            owner != nullptr ? static_cast<const void*>(owner) : &root, result.extensions.size());
        if (is_new) result.extensions.push_back(describe(root, owner));
        add_modules(root, owner, result.extensions[group->second].modules);
      }
    }
    for (const std::string& name : names) {
      std::vector<InstalledCopy> copies;
      for (const Root& root : roots_) {
        if (root.importable && root.name == name) copies.push_back({name, root.path, root.versions});
      }
      if (!copies.empty()) result.copies.push_back(std::move(copies));
    }
    return result;
  }

 private:
  void read_folder(const fs::path& folder) {
    std::error_code ignored;
    std::vector<fs::path> paths(fs::directory_iterator(folder, ignored), {});
    std::ranges::sort(paths);
    std::vector<const Distribution*> here;
    for (const fs::path& path : paths) {
      if (path.extension() == ".dist-info" || path.extension() == ".egg-info") {
        here.push_back(&distributions_.emplace_back(read_distribution(path)));
      } else if (matches("__editable___*_finder.py", path.filename())) {
        std::ranges::move(editable_roots(path), std::back_inserter(hooked_));
      }
    }
    for (const fs::path& path : paths) {
      const std::string entry = path.filename();
      Root root{.name = entry.substr(0, entry.find('.')), .path = path};
      root.importable =
          is_identifier(root.name) &&
          (entry == root.name ? is_there(path / "__init__.py") : matches_any({"*.py", "*.so"}, entry));
      for (const Distribution* distribution : here) {
        if (contains(distribution->entries, entry)) root.owners.push_back(distribution);
        const std::string release = distribution->metadata.name + ' ' + distribution->metadata.version;
        if (contains(distribution->defines, entry)) add_once(root.versions, release);
      }
      // Builds of one module for several Pythons lie side by side, and do not hide one another.
      if (!roots_.empty() && roots_.back().name == root.name && roots_.back().path.parent_path() == folder &&
          roots_.back().importable) {
        root.importable = false;
      }
      // Any other folder is as likely a build tree or a virtual environment as a namespace package.
      if (root.importable || !root.owners.empty() || is_library_name(entry))
        roots_.push_back(std::move(root));
    }
  }

  static void find_binaries(Root& root) {
    if (root.name == "torch") return;
    std::error_code error;
    const fs::path real = fs::canonical(root.path, error);
    if (error) return;
    root.path = real;
    root.binaries = is_library_name(real) ? Strings{real} : shared_libraries_in(real);
    const bool declares_torch = std::ranges::any_of(
        root.owners, [](const Distribution* owner) { return owner->metadata.needs("torch", {}); });
    std::ranges::copy_if(root.binaries, std::back_inserter(root.torch_binaries),
                         [&](const std::string& path) { return may_use_torch(path, declares_torch); });
  }

  /// Its last owner other than torch, which has packages of its own beside `torch`.
  static const Distribution* foreign_owner(const Root& root) {
    const auto found = std::find_if(root.owners.rbegin(), root.owners.rend(), [](const Distribution* owner) {
      return !contains(owner->defines, "torch");
    });
    return found == root.owners.rend() ? nullptr : *found;
  }

  /// The distribution that installed a binary. Several may install into one folder, as `name` and
  /// `name-torch` do.
  static const Distribution* owner_of(const std::string& binary, const Root& root) {
    const fs::path path = fs::path(binary).lexically_relative(root.path.parent_path());
    const auto found = std::ranges::find_if(root.owners, [&](const Distribution* owner) {
      return !contains(owner->defines, "torch") && contains(owner->libraries, path.string());
    });
    return found == root.owners.end() ? foreign_owner(root) : *found;
  }

  /// The owners of the root's binaries that use torch, and the root's own distribution if that is a plug-in
  /// or is named in `also`. Null stands for files that no distribution owns.
  static std::vector<const Distribution*> owners_to_examine(const Root& root, const Strings& also) {
    std::vector<const Distribution*> owners;
    const auto add = [&](const Distribution* owner) {
      if (std::ranges::find(owners, owner) == owners.end()) owners.push_back(owner);
    };
    for (const std::string& binary : root.torch_binaries) add(owner_of(binary, root));
    for (const Distribution* owner : root.owners) {
      const std::string name = normal_name(root.name);
      if (root.importable && name == normal_name(owner->metadata.name) &&
          !contains(owner->defines, "torch") && (owner->is_plugin || contains(also, name)))
        add(owner);
    }
    return owners;
  }

  bool is_hidden(const Root& root) const {
    const auto first = std::ranges::find_if(
        roots_, [&](const Root& other) { return other.importable && other.name == root.name; });
    return root.importable && &*first != &root;
  }

  FoundExtension describe(const Root& first, const Distribution* owner) const {
    FoundExtension extension{{owner != nullptr ? owner->metadata : Metadata{first.name}}};
    extension.published = owner != nullptr && owner->from_wheel;
    extension.is_plugin = owner != nullptr && owner->is_plugin;
    for (const Root& root : roots_) {
      if (&root != &first && (std::ranges::count(root.owners, owner) == 0 || is_hidden(root))) continue;
      extension.roots.push_back(root.path);
      std::ranges::copy_if(root.binaries, std::back_inserter(extension.binaries),
                           [&](const std::string& binary) {
                             return owner_of(binary, root) == owner || root.owners.size() < 2;
                           });
      // Any other of its packages may be tests or examples, which are not for importing.
      if (root.importable && root.binaries.empty() &&
          normal_name(root.name) == normal_name(extension.metadata.name)) {
        extension.modules.push_back(root.name);
      }
    }
    return extension;
  }

  /// Adds the outermost package of the owner's above each of its binaries, which is what its users import.
  static void add_modules(const Root& root, const Distribution* owner, Strings& modules) {
    if (is_library_name(root.path)) {
      // A bare module has no code of its own that could import torch first. A plain library is no module.
      if (!root.importable || !is_module(root)) return;
      add_once(modules, "torch");
    }
    const bool is_guest = owner != nullptr && root.owners.size() > 1 && !contains(owner->defines, root.name);
    if (root.importable) add_once(modules, root.name);
    if (root.importable && !is_guest) return;
    for (const std::string& binary : root.torch_binaries) {
      if (is_guest && owner_of(binary, root) != owner) continue;
      std::string module = root.name;
      fs::path folder = root.path;
      for (const fs::path& part : fs::path(binary).parent_path().lexically_relative(root.path)) {
        module += '.' + part.string();
        folder /= part;
        if (!is_identifier(part) || !is_there(folder / "__init__.py")) continue;
        if (is_guest && !contains(owner->packages, replace_all(module, ".", "/"))) continue;
        add_once(modules, module);
        break;
      }
    }
  }

  static bool is_module(const Root& root) {
    try {
      return read_elf(root.path).defines(Import("PyInit_" + root.name, "", false));
    } catch (const BadBinary&) {
      return false;
    }
  }

  std::list<Distribution> distributions_;
  std::vector<Root> roots_;  ///< In the order of Python's search.
  std::vector<Root> hooked_;
};

}  // namespace

bool is_from_wheel(const fs::path& info) {
  const std::string origin = text_of(info / "direct_url.json");
  return info.extension() != ".egg-info" && trim(text_of(info / "INSTALLER")) != "conda" &&
         (origin.empty() || contains(origin, ".whl"));
}

EnvironmentScan scan_environment(const PythonFacts& python, const Strings& also) {
  return EnvironmentScanner(python).finish(also);
}

}  // namespace matrix
