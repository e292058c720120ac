#include "services/trees/site_packages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "abi/library_names.hpp"
#include "abi/torch_use.hpp"
#include "services/scan/files.hpp"
#include "services/scan/python_folders.hpp"
#include "services/scan/python_use.hpp"
#include "text/secrets.hpp"

namespace matrix {
namespace {

using Kind = FileTree::Kind;

/// A package while its folder is read.
struct Candidate {
  InstalledPackage package;
  Strings tops;            ///< The names at the top of its folder under which it installed anything.
  std::string editable;    ///< The source folder of an editable install.
  std::size_t intact = 0;  ///< How many files have the size that its RECORD gives.
  std::string info;        ///< The folder of its metadata, if it has one.
  StringMap
      mapped;  ///< The files that an import hook supplies: each path from site-packages, and where it lies.
};

bool is_package_file(const std::string& path) {
  return is_library_name(path) || imports::PythonFiles::is_module_file(path);
}

/// Reads one folder on Python's path.
class SiteReader {
 public:
  SiteReader(const FileTree& tree, std::string site, bool in_conda)
      : tree_(tree), site_(std::move(site)), in_conda_(in_conda) {}

  std::list<Candidate> read() {
    const Strings names = tree_.list(site_);
    for (const std::string& name : names) {
      if (name.ends_with(".dist-info") || name.ends_with(".egg-info")) read_distribution(name);
    }
    drop_stale();
    for (const std::string& name : names) {
      if (matches("__editable___*_finder.py", name)) read_finder(name);
      if (!matches_any({"*-info", "__pycache__", "__editable__*", ".*"}, name)) read_top(name);
    }
    return std::move(candidates_);
  }

 private:
  void read_distribution(const std::string& name) {
    const std::string info = fmt::format("{}/{}", site_, name);
    const bool is_egg = name.ends_with(".egg-info");
    Candidate& one = candidates_.emplace_back();
    one.info = info;
    InstalledPackage& package = one.package;
    Metadata& metadata = package.facts.metadata =
        Metadata::parse(tree_.text(tree_.is_file(info) ? info : info + (is_egg ? "/PKG-INFO" : "/METADATA")));
    const Strings parts = split(name.substr(0, name.rfind('.')), '-');
    if (metadata.name.empty() && !parts.empty()) metadata = {parts.front(), parts.size() > 1 ? parts[1] : ""};
    const std::string installer = trim(tree_.text(info + "/INSTALLER"));
    const std::string origin = tree_.text(info + "/direct_url.json");
    package.site = site_;
    package.from_conda = installer == "conda" || (in_conda_ && installer.empty());
    package.from_wheel = !is_egg && !package.from_conda && (origin.empty() || contains(origin, ".whl"));
    if (const std::size_t url = origin.find("file://");
        contains(replace_all(origin, " ", ""), "\"editable\":true") && url != std::string::npos)
      one.editable = percent_decoded(origin.substr(url + 7, origin.find('"', url) - url - 7));
    one.tops = lines(tree_.text(info + "/top_level.txt"));
    one.tops.push_back(replace_all(normal_name(metadata.name), "-", "_"));
    read_record(info, one);
  }

  /// A line of RECORD has a path, a hash and a size. Only files that are still there count.
  void read_record(const std::string& info, Candidate& one) {
    for (const std::string& line : lines(tree_.text(info + "/RECORD"))) {
      const Strings fields = split(replace_all(line, "\"", ""), ',');
      if (fields.size() != 3 || fields[0].starts_with("../") || !is_package_file(fields[0])) continue;
      const FileTree::Status status = tree_.status(fmt::format("{}/{}", site_, fields[0]));
      if (status.kind != Kind::file) continue;
      const bool is_intact = std::to_string(status.size) == trim(fields[2]);
      one.intact += is_intact ? 1 : 0;
      // conda rewrites its libraries after their RECORD is made.
      one.package.facts.owned.push_back({fields[0],
                                         (status.size << 32U) | (symbol_key(fields[1]) & 0xffffffffU),
                                         !is_intact && !one.package.from_conda});
    }
  }

  /// A copy of one release over another leaves both their records. The files tell which is there.
  void drop_stale() {
    std::map<std::string, const Candidate*> best;
    for (const Candidate& one : candidates_) {
      const Candidate*& chosen = best[normal_name(one.package.facts.metadata.name)];
      if (chosen == nullptr || one.intact >= chosen->intact) chosen = &one;
    }
    candidates_.remove_if(
        [&](const Candidate& one) { return best.at(normal_name(one.package.facts.metadata.name)) != &one; });
    for (Candidate& one : candidates_) {
      for (const PackageFacts::Owned& file : one.package.facts.owned) {
        const std::string top = file.path.substr(0, file.path.find('/'));
        recorded_.emplace(file.path, &one);
        if (file.path == top + "/__init__.py" || !owners_of_tops_.contains(top)) owners_of_tops_[top] = &one;
        append_once(one.package.facts.roots, fmt::format("{}/{}", site_, top));
      }
    }
  }

  /// The package to which those files under a top-level name belong that no RECORD lists.
  Candidate& owner_of_top(const std::string& name) {
    if (const auto found = owners_of_tops_.find(name); found != owners_of_tops_.end()) return *found->second;
    const std::string module = name.substr(0, name.find('.'));
    auto found =
        std::ranges::find_if(candidates_, [&](const Candidate& one) { return contains(one.tops, module); });
    if (found == candidates_.end())
      found = candidates_.insert(
          found, Candidate{{.facts = {{module}}, .site = site_, .from_conda = in_conda_}, {module}});
    return *(owners_of_tops_[name] = &*found);
  }

  void read_top(const std::string& name) {
    const std::string top = fmt::format("{}/{}", site_, name);
    // Outside site-packages, a plain folder is as likely data or a build tree as a namespace package.
    if (tree_.is_folder(top) && !site_.ends_with("-packages") && !owners_of_tops_.contains(name) &&
        !tree_.is_file(top + "/__init__.py"))
      return;
    const auto visit = [&](const std::string& path, const FileTree::Status& seen) {
      if (seen.kind == Kind::folder) return !path.ends_with("/__pycache__");
      std::string inner = path.substr(site_.size() + 1);
      if (!is_package_file(path) || recorded_.contains(inner)) return false;
      const FileTree::Status status = seen.kind == Kind::link ? tree_.status(path) : seen;
      if (status.kind != Kind::file) return false;
      PackageFacts& facts = owner_of_top(name).package.facts;
      facts.owned.push_back({std::move(inner), status.size << 32U});
      append_once(facts.roots, top);
      return false;
    };
    if (visit(top, tree_.status(top))) tree_.walk(top, visit);
  }

  /// An editable install's import hook maps packages to folders: `MAPPING = {'name': '/path'}`.
  void read_finder(const std::string& name) {
    const auto owner = recorded_.find(name);
    if (owner == recorded_.end()) return;
    PackageFacts& facts = owner->second->package.facts;
    for (const std::string& line : lines(tree_.text(fmt::format("{}/{}", site_, name)))) {
      const Strings parts = line.starts_with("MAPPING") ? split(line, '\'') : Strings();
      for (std::size_t i = 3; i < parts.size(); i += 4) {
        facts.roots.push_back(parts[i]);
        const std::string module = replace_all(parts[i - 2], ".", "/");
        if (tree_.is_file(parts[i] + ".py")) owner->second->mapped[module + ".py"] = parts[i] + ".py";
        tree_.walk(parts[i], [&](const std::string& path, const FileTree::Status& /*status*/) {
          if (is_library_name(path) && tree_.is_file(path)) facts.binaries.push_back(path);
          if (is_package_file(path)) owner->second->mapped[module + path.substr(parts[i].size())] = path;
          return true;
        });
      }
    }
  }

  const FileTree& tree_;
  std::string site_;
  bool in_conda_;
  std::list<Candidate> candidates_;
  std::unordered_map<std::string, Candidate*> recorded_;  ///< The owner of each file that a RECORD lists.
  std::map<std::string, Candidate*> owners_of_tops_;
};

/// Offers the package's Python files, each of which is read when it is first needed.
void add_python(const std::shared_ptr<const FileTree>& tree, Candidate& one) {
  PackageFacts& facts = one.package.facts;
  Strings paths;
  Strings sources;
  std::uint64_t bytes = 0;
  for (const PackageFacts::Owned& file : facts.owned) {
    if (!imports::PythonFiles::is_module_file(file.path) || file.path.starts_with("__editable__")) continue;
    paths.push_back(file.path);
    if (file.path.ends_with(".py")) bytes += file.size();
  }
  std::ranges::copy(one.mapped | std::views::keys, std::back_inserter(paths));
  std::ranges::copy_if(paths, std::back_inserter(sources),
                       [](const std::string& path) { return path.ends_with(".py"); });
  const auto read = [tree, site = one.package.site, mapped = std::move(one.mapped)](const std::string& path) {
    const std::string file = lookup(mapped, path, fmt::format("{}/{}", site, path));
    const std::uint64_t size = tree->status(file).size;
    std::string text = tree->text(file);
    // The tree has not kept the bytes of a very large file.
    return text.empty() && size > 0 ? std::nullopt : std::optional(std::move(text));
  };
  const std::string description =
      one.info.empty() ? "" : tree->text(one.info + "/METADATA") + tree->text(one.info + "/PKG-INFO");
  // Of conda's packages that do not depend on torch, only the names of the files have been fetched.
  const bool is_at_hand = !description.empty() || !one.package.from_conda;
  facts.python = {
      .files = python_files_from(std::move(paths), read),
      .uses_torch = is_at_hand &&
                    uses_torch_from_python({facts.metadata, description, std::move(sources), bytes},
                                           [&](const std::string& path) { return read(path).value_or(""); }),
      .is_plugin =
          !one.info.empty() && contains(tree->text(one.info + "/entry_points.txt"), "[torch.backends]"),
      .is_published = one.package.from_wheel};
}

/// Lists a package's libraries, and reads them if any of them uses torch.
void read_binaries(const FileTree& tree, InstalledPackage& package) {
  PackageFacts& facts = package.facts;
  Strings paths = std::exchange(facts.binaries, {});
  for (const PackageFacts::Owned& file : facts.owned) {
    if (!is_library_name(file.path)) continue;
    facts.files[file.path].library.unread = true;
    paths.push_back(fmt::format("{}/{}", package.site, file.path));
  }
  const auto may_use_torch = [&](const std::string& path) {
    // What a repair of the wheel has copied in is some other project's.
    if (is_gpu_library(file_name(path)) || contains(path, ".libs/")) return false;
    try {
      return uses_torch(tree.imports_of(path).object);
    } catch (const BadBinary&) {
      return facts.metadata.needs("torch", {}) || contains(lower(facts.metadata.name), "torch");
    }
  };
  package.uses_torch = facts.may_use_torch =
      facts.metadata.name != "torch" && std::ranges::any_of(paths, may_use_torch);
  if (!package.uses_torch) return;
  std::ranges::sort(paths);
  facts.binaries = std::move(paths);
  for (auto& [path, file] : facts.files) {
    try {
      file.library = *tree.library(fmt::format("{}/{}", package.site, path));
    } catch (const BadBinary& fault) {
      file = {.unreadable = fault.what()};
    }
  }
}

/// A package that uses no torch may still have a library that an extension needs, and load it when imported.
void offer_needed_libraries(std::vector<InstalledPackage>& packages) {
  std::set<std::string> needed;
  for (const InstalledPackage& package : packages) {
    for (const PackageFacts::File& file : package.facts.files | std::views::values)
      needed.insert(file.library.object.needed.begin(), file.library.object.needed.end());
  }
  for (InstalledPackage& package : packages) {
    for (const std::string& path : package.facts.files | std::views::keys) {
      const std::string name = file_name(path);
      if (!package.uses_torch && package.facts.metadata.name != "torch" && needed.contains(name) &&
          !is_system_library(name) && !is_driver_library(name))
        package.facts.binaries.push_back(fmt::format("{}/{}", package.site, path));
    }
  }
}

void describe_torch(const FileTree& tree, const std::string& prefix, InstalledPackage& package,
                    TorchFacts& torch) {
  const auto root = std::ranges::find(package.facts.roots, "torch", file_name);
  torch.folder = root != package.facts.roots.end() ? *root : package.site + "/torch";
  const std::string constants = tree.text(torch.folder + "/version.py");
  std::string& version = package.facts.metadata.version;
  if (version.empty()) version = python_constant(constants, "__version__");
  torch.version = version;
  torch.own_version = package.facts.python.own_version = python_constant(constants, "__version__");
  torch.cuda = package.facts.cuda = python_constant(constants, "cuda");
  torch.commit = package.facts.commit = python_constant(constants, "git_version");
  for (const Requirement& one : package.facts.metadata.requirements) torch.requirements.push_back(one.text);
  Strings names;
  // conda keeps torch's libraries in its prefix, and does not always link them into torch's folder.
  for (const std::string& folder : {torch.folder + "/lib", prefix + "/lib"}) {
    for (const std::string& name :
         folder.starts_with(torch.folder) || package.from_conda ? tree.list(folder) : Strings()) {
      const std::string path = fmt::format("{}/{}", folder, name);
      if (!is_library_name(name) || !is_loaded_by_torch(path) || contains(names, name) || !tree.is_file(path))
        continue;
      names.push_back(name);
      torch.libraries.push_back(path);
    }
  }
  try {
    if (!contains(names, "libc10.so") && !contains(names, "c10.dll"))
      throw BadBinary(torch.folder + " has no lib/libc10.so");
    for (const std::string& path : torch.libraries) {
      if (is_torch_library(file_name(path))) tree.library(path);
    }
  } catch (const BadBinary& fault) {
    package.trouble = {State::unknown, fmt::format("torch cannot be read: {}", fault.what())};
  }
}

}  // namespace

void read_site_packages(const TreePython& python, InstalledSet& set) {
  const FileTree& tree = *set.files;
  set.python = python.version;
  set.base.python = {.executable = python.executable,
                     .version = minor_version(python.version),
                     .prefix = python.prefix,
                     .site_packages = python.path.empty() ? "" : python.path.front(),
                     .path = python.path};
  append(set.base.folders, python.path);
  const bool in_conda = tree.is_folder(python.prefix + "/conda-meta") || !set.conda_channels.empty();
  std::map<std::string, std::size_t> places;
  for (const std::string& site : python.path) {
    for (Candidate& one : SiteReader(tree, site, in_conda && is_inside(site, python.prefix)).read()) {
      PackageFacts& facts = one.package.facts;
      add_python(set.files, one);
      if (!one.editable.empty()) set.base.folders.push_back(one.editable);
      if (!one.editable.empty() && !tree.is_folder(one.editable))
        one.package.trouble = {
            State::unknown,
            fmt::format("it is installed from its source in {}, which is not there", one.editable)};
      const auto [place, is_new] = places.emplace(normal_name(facts.metadata.name), set.packages.size());
      if (is_new) {
        set.packages.push_back(std::move(one.package));
      } else if (InstalledPackage& first = set.packages[place->second]; first.facts.roots.empty()) {
        // An editable install has its metadata in one folder, and its files in a later one.
        facts.metadata = first.facts.metadata;
        facts.python.uses_torch = facts.python.uses_torch || first.facts.python.uses_torch;
        one.package.from_wheel = first.from_wheel;
        first = std::move(one.package);
      }
    }
  }
  for (InstalledPackage& package : set.packages) {
    read_binaries(tree, package);
    if (package.facts.metadata.name == "numpy") set.base.torch.numpy = package.facts.metadata.version;
    if (package.facts.metadata.name == "torch") describe_torch(tree, python.prefix, package, set.base.torch);
  }
  offer_needed_libraries(set.packages);
  for (const std::string& name : tree.list(python.prefix + "/conda-meta")) {
    const InstalledPackage* torch = matches("pytorch-[0-9]*.json", name) ? set.find("torch") : nullptr;
    if (torch != nullptr && torch->from_conda)
      set.conda_torch = replace_all(name.substr(0, name.rfind('.')), "-", "=");
  }
}

}  // namespace matrix
