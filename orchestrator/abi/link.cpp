#include "abi/link.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "abi/copies.hpp"
#include "abi/library_names.hpp"
#include "abi/libstdcxx.hpp"
#include "abi/missing_symbols.hpp"
#include "abi/package_libraries.hpp"
#include "abi/set_source.hpp"
#include "abi/shims.hpp"
#include "mangling/symbol.hpp"

namespace matrix {
namespace {

bool has(const Libraries& libraries, const FoundLibrary* library) {
  return std::ranges::find(libraries, library) != libraries.end();
}

void add(Libraries& libraries, const Libraries& more) {
  for (const FoundLibrary* library : more) {
    if (!has(libraries, library)) libraries.push_back(library);
  }
}

const FoundLibrary* provider(const Libraries& libraries, const Import& import) {
  for (const FoundLibrary* library : libraries) {
    if (library->object().defines(import)) return library;
  }
  return nullptr;
}

/// The newest version that `library` defines of the family that `version` belongs to.
std::string newest_like(const std::string& version, const SharedObject& library) {
  const std::string family = version.substr(0, version.find_first_of("0123456789"));
  std::string newest;
  for (const std::string& defined : library.versions) keep_newest(newest, version_in(family, defined));
  return newest.empty() ? newest : family + newest;
}

/// A Python process that has imported torch.
class Process {
 public:
  Process(const PackageSet& set, const Machine& machine, LibrarySource& source, LinkResult& result)
      : evidence_(result.evidence),
        linkage_(result.evidence.linkage),
        result_(result),
        source_(source),
        machine_(machine),
        complete_(set.complete),
        loader_(source, set, machine) {
    const FoundLibrary* python =
        evidence_.python.executable.empty() ? nullptr : loader_.try_open(evidence_.python.executable);
    loader_.set_program(python);
    knows_python_ = python != nullptr;
    for (const std::string& path : evidence_.torch.libraries) {
      const FoundLibrary* library = loader_.try_open(path);
      if (library == nullptr) continue;
      loader_.preload(*library);
      const bool module = is_inside(path, evidence_.torch.folder) && !library->object().pybind11.empty();
      if (module || is_torch_library(library->name)) torch_.push_back(library);
    }
    describe_torch();
    linkage_.has_own_libstdcxx = has_own_libstdcxx();
    const std::string& processor = linkage_.torch.machine;
    foreign_ = machine.foreign || (!processor.empty() && replace_all(processor, "-", "_") != machine.cpu);
    if (foreign_) loader_.assume_system();
    if (evidence_.depth == Depth::linked && is_windows()) find_lacking_dlls();
    if (evidence_.depth == Depth::linked && evidence_.torch.failure.empty()) import_torch();
    for (const std::string& path : evidence_.loaded) {
      if (contains(evidence_.borrowed, path) || is_torch_library(file_name(path))) continue;
      if (const FoundLibrary* library = loader_.try_open(path)) loader_.preload(*library);
    }
    if (python != nullptr) global_ = loader_.load(*python).libraries;
    for (const FoundLibrary* library : torch_) {
      // The one library that torch loads with RTLD_GLOBAL.
      if (library->name == "libtorch_global_deps.so") add(global_, loader_.load(*library).libraries);
    }
  }

  /// Assumes that the package's own requirements will bring the GPU libraries that it needs. For a complete
  /// set, only the libraries that the set has are assumed.
  void assume_toolkit(const PackageFacts& package, const PackageSet& set) {
    for (const PackageFacts* other : complete_ ? set.packages : std::vector{&package}) {
      for (const auto& [path, file] : other->files) {
        for (const std::string& name : complete_ ? Strings{file_name(path)} : file.library.object.needed) {
          if (is_gpu_library(name)) loader_.assume(name);
        }
      }
    }
  }

  /// Assumes that the package imports this dependency, which loads its own libraries for this torch.
  void offer(const PackageFacts& dependency) {
    for (const auto& [path, copies_for] : choose_copies(dependency.binaries, dependency.roots, evidence_)) {
      if (complete_ && is_gpu_library(file_name(path))) continue;
      if (const FoundLibrary* library = loader_.try_open(path)) loader_.offer(*library);
    }
  }

  /// The loader's refusal of a torch whose core libraries do not belong together; empty for a sound one.
  std::string torch_fault() {
    const auto core = std::ranges::find(torch_, "libtorch_cpu.so", &FoundLibrary::name);
    if (core == torch_.end()) return {};
    const Libraries scope = loader_.load(**core).libraries;
    if (std::ranges::any_of(scope, [](const FoundLibrary* one) {
          return one->library->unread && is_torch_library(one->name);
        }))
      return {};
    for (const Import& import : (*core)->object().imports) {
      if (in_torch_namespace(import.name) && provider(scope, import) == nullptr)
        return fmt::format("{}: undefined symbol: {}", (*core)->path, import.name);
    }
    return {};
  }

  void link(const Strings& paths) {
    for (const auto& [path, copies_for] : choose_copies(for_this_system(paths), evidence_.roots, evidence_)) {
      linkage_.binaries.push_back({.path = path, .copies_for = copies_for});
      try {
        const FoundLibrary* binary = loader_.open(path);
        if (binary == nullptr) throw BadBinary(path + " is not there");
        const std::string& machine = linkage_.torch.machine;
        if (!machine.empty() && binary->object().machine != machine) {
          linkage_.binaries.back().traits.machine = binary->object().machine;
          throw BadBinary(
              fmt::format("{} is for {}, and torch for {}", path, binary->object().machine, machine));
        }
        own_.add(binary);
        loader_.offer(*binary);
        if (evidence_.depth == Depth::linked) assume_host(*binary, linkage_.binaries.back());
      } catch (const BadBinary& error) {
        linkage_.binaries.back().unreadable = error.what();
      }
    }
    find_parents();
    for (BinaryLinkage& binary : linkage_.binaries) {
      if (binary.unreadable.empty()) link(*loader_.open(binary.path), binary);
    }
    linkage_.inspected = true;
    if (!evidence_.machine.gpus.empty() && linkage_.torch.device_code.bundles.empty()) {
      for (const FoundLibrary* library : torch_) {
        if (library->library->unread && contains_any(library->name, {"_cuda", "_hip"}))
          append_once(result_.unread, library->path);
      }
    }
  }

 private:
  /// A wheel for one system may carry the binaries of others along, which nothing will try to load.
  Strings for_this_system(Strings paths) {
    const auto system_of = [](const std::string& machine) {
      return starts_with_any(machine, {"Windows", "macOS"}) ? machine[0] : 'L';
    };
    const auto is_stray = [&](const std::string& path) {
      const FoundLibrary* binary = loader_.try_open(path);
      if (binary == nullptr) return !is_windows() && !contains(file_name(path), ".so");
      return system_of(binary->object().machine) != system_of(linkage_.torch.machine) &&
             std::ranges::count(evidence_.failed_loads, path, &FailedLoad::path) == 0;
    };
    if (!std::ranges::all_of(paths, is_stray)) std::erase_if(paths, is_stray);
    return paths;
  }

  bool is_windows() const { return linkage_.torch.machine.starts_with("Windows"); }

  /// Whether torch finds a libstdc++ before the machine's. A torch whose search path leads to the `lib`
  /// folder above its own, as conda's does, is installed with one.
  bool has_own_libstdcxx() {
    const auto has_it = [&](const std::string& folder) {
      return !contains(machine_.library_folders, folder) && source_.exists(folder + "/libstdc++.so.6");
    };
    const auto is_of_environment = [&](const std::string& folder) {
      const std::filesystem::path parent =
          std::filesystem::path(folder + "/").lexically_normal().parent_path();
      return has_it(folder) ||
             (parent.filename() == "lib" && is_inside(evidence_.torch.folder, parent.string()));
    };
    return std::ranges::any_of(evidence_.library_path, has_it) ||
           std::ranges::any_of(torch_, [&](const FoundLibrary* library) {
             return std::ranges::any_of(library->folders, is_of_environment);
           });
  }

  /// Whether a stated libstdc++ takes the place of this machine's.
  bool has_stated_libstdcxx() const {
    return !machine_.stated.glibcxx.empty() && evidence_.depth == Depth::linked &&
           !linkage_.has_own_libstdcxx;
  }

  /// Whether a symbol version belongs to a system library that is not at hand. A stated glibc or libstdc++ is
  /// compared by its version number instead.
  bool is_elsewhere(const std::string& version) const {
    if (foreign_) return starts_with_any(version, {"GLIBC", "CXXABI_", "GCC_"});
    if (has_stated_libstdcxx() && starts_with_any(version, {"GLIBCXX_", "CXXABI_"})) return true;
    return !machine_.stated.glibc.empty() && version.starts_with("GLIBC_");
  }

  /// On Windows torch loads each DLL in its folder, so the import fails if any of them needs one that is
  /// absent.
  void find_lacking_dlls() {
    for (const std::string& path : evidence_.torch.libraries) {
      const FoundLibrary* dll = loader_.try_open(path);
      if (dll == nullptr || is_gpu_library(dll->name)) continue;
      if (dll->library->unread && !is_torch_library(dll->name)) result_.unread.push_back(path);
      for (const std::string& name : dll->object().needed) {
        if (!is_system_library(name) && !is_driver_library(name) && !is_library_of_python(name, "") &&
            loader_.find_for(name, *dll) == nullptr)
          linkage_.torch_lacks.emplace(name, file_name(path));
      }
    }
  }

  /// Loads what importing torch would, where no real process has told us.
  void import_torch() {
    for (const FoundLibrary* library : torch_) {
      for (const std::string& name : library->object().needed) {
        if (is_system_library(name) || (complete_ && is_gpu_library(name)) ||
            source_.exists(evidence_.torch.folder + "/lib/" + name)) {
          if (const FoundLibrary* found = loader_.find_for(name, *library)) loader_.preload(*found);
        }
        loader_.assume(name);
      }
    }
  }

  /// Where nothing is run, the machine that is meant has Python's library and the GPU's driver.
  void assume_host(const FoundLibrary& binary, BinaryLinkage& linkage) {
    for (const std::string& name : binary.object().needed) {
      if (is_driver_library(name)) linkage.driver_libraries.push_back(name);
      if (is_driver_library(name) || is_library_of_python(name, evidence_.python.version))
        loader_.assume(name);
    }
  }

  /// Fills `parents_`. A library that another binary of the package needs is loaded with that binary, and
  /// sees every library that the binary loads.
  void find_parents() {
    for (BinaryLinkage& linkage : linkage_.binaries) {
      if (!linkage.unreadable.empty()) continue;
      const FoundLibrary& binary = *loader_.open(linkage.path);
      const SymbolSet& exports = binary.object().exports;
      linkage.is_module = !exports.names("PyInit").empty() || !exports.names("PyModExport").empty();
      linkage.registers = std::ranges::any_of(binary.object().imports, is_registration, &Import::name);
      exclude_other_torch(binary, linkage);
      const Libraries brought = loader_.load(binary).libraries;
      for (const FoundLibrary* library : brought) {
        if (library == &binary || !own_.has(library)) continue;
        auto& [parent, size] = parents_[library];
        if (brought.size() > size) std::tie(parent, size) = std::pair(&binary, brought.size());
      }
    }
  }

  void describe_torch() {
    BinaryTraits& traits = linkage_.torch;
    for (const FoundLibrary* library : torch_) {
      const BinaryTraits& part = library->library->traits;
      if (traits.abi == CxxAbi::unknown || library->name == "libc10.so") {
        traits.abi = part.abi == CxxAbi::unknown ? traits.abi : part.abi;
      }
      if (traits.pybind11.empty() || library->name == "libtorch_python.so") {
        traits.pybind11 = part.pybind11.empty() ? traits.pybind11 : part.pybind11;
      }
      if (traits.machine.empty()) traits.machine = part.machine;
      keep_newest(traits.glibc, part.glibc);
      keep_newest(traits.glibcxx, part.glibcxx);
      keep_newest(traits.cxxabi, part.cxxabi);
      if (library->name == "libc10.so") traits.compiler = part.compiler;
      keep_newest(traits.cuda, part.cuda);
      traits.executable_stack = traits.executable_stack || part.executable_stack;
      std::ranges::copy(part.device_code.bundles, std::back_inserter(traits.device_code.bundles));
      keep_newest(traits.device_code.ptx_isa, part.device_code.ptx_isa);
    }
    // torch's own list leaves out what only a few of its kernels, or a library linked into it, are built for.
    for (const FoundLibrary* library : torch_) {
      const std::vector<CodeBundle>& listed = library->object().device_code.bundles;
      if (contains(library->name, "torch_python.") && !listed.empty()) traits.device_code.bundles = listed;
    }
  }

  /// A build leaves its torch's folder in the search path. What is found there is not on a user's machine.
  void exclude_other_torch(const FoundLibrary& binary, BinaryLinkage& linkage) {
    if (!evidence_.torch.failure.empty()) return;
    for (const std::string& folder : binary.folders) {
      if (is_inside(folder, evidence_.torch.folder) || !source_.exists(folder + "/libc10.so")) continue;
      const FoundLibrary* found = loader_.try_open(folder + "/libc10.so");
      const auto same = [&](const FoundLibrary* library) { return library->library == found->library; };
      if (found == nullptr || std::ranges::any_of(torch_, same)) continue;
      linkage.other_torch = folder;
      loader_.exclude_folder(folder);
    }
  }

  void link(const FoundLibrary& binary, BinaryLinkage& linkage) {
    linkage.traits = binary.library->traits;
    const Closure closure = loader_.load(binary);
    const bool alone = linkage.is_module || !parents_.contains(&binary) ||
                       std::ranges::count(evidence_.failed_loads, binary.path, &FailedLoad::path) > 0;
    const Closure around = alone ? Closure() : loader_.load(*parents_.at(&binary).first);
    std::ranges::copy_if(closure.missing, std::back_inserter(linkage.missing_libraries),
                         [&](const std::string& name) { return !around.by_name.contains(name); });
    for (const FoundLibrary* library : closure.libraries) {
      if (library != &binary && own_.has(library)) linkage.siblings.push_back(library->path);
      if (!evidence_.torch.failure.empty() && is_torch_library(library->name) &&
          !is_inside(library->path, evidence_.torch.folder))
        linkage.other_torch = library->path.substr(0, library->path.rfind('/'));
      // torch does not load all of its libraries when it is imported.
      if (is_inside(library->path, evidence_.torch.folder) && is_torch_library(library->name))
        add(torch_, {library});
    }
    for (const auto& [name, library] : closure.by_name) {
      if (!evidence_.failed_loads.empty() && contains(binary.object().needed, name) &&
          !is_system_library(name) && loader_.find_for(name, binary) == nullptr) {
        linkage.preloaded.emplace(name, library->path);
      }
    }
    for (const VersionNeed& need : binary.object().version_needs) {
      const auto found = closure.by_name.find(need.library);
      if (found == closure.by_name.end() || is_elsewhere(need.version)) continue;
      const SharedObject& library = found->second->object();
      // A library without any versions draws only a warning from the loader.
      if (library.versions.empty() || contains(library.versions, need.version)) continue;
      linkage.missing_versions.push_back(
          {need.version, found->second->path, newest_like(need.version, library)});
    }
    Libraries scope = closure.libraries;
    add(scope, global_);
    add(scope, around.libraries);
    bind(binary, scope, around.missing, linkage);
    note_unread(linkage, scope);
  }

  /// An unread library of torch's may have a missing symbol, or need a missing library and so bring it.
  void note_unread(const BinaryLinkage& linkage, const Libraries& scope) {
    const bool lacks_library = std::ranges::any_of(linkage.missing_libraries, is_gpu_library);
    const bool lacks_symbol = std::ranges::any_of(linkage.missing, [](const MissingSymbol& symbol) {
      return symbol.difference != SymbolDifference::string_abi &&
             symbol.difference != SymbolDifference::stdlib && symbol.owner != Owner::system;
    });
    for (const FoundLibrary* library : torch_) {
      if (!library->library->unread || contains(result_.unread, library->path)) continue;
      if (lacks_library || (lacks_symbol && has(scope, library))) result_.unread.push_back(library->path);
    }
  }

  /// `absent_around` are the missing libraries of the binary that loads this one.
  void bind(const FoundLibrary& binary, const Libraries& scope, const Strings& absent_around,
            BinaryLinkage& linkage) {
    VisibleLibraries visible{.torch = torch_};
    Libraries linked_torch;
    Libraries rest;
    for (const FoundLibrary* library : scope) {
      (has(torch_, library) ? linked_torch : rest).push_back(library);
      if (!has(torch_, library) && !own_.has(library)) visible.others.push_back(library);
    }
    bool only_shims = true;
    TorchUse use{static_cast<std::size_t>(&linkage - linkage_.binaries.data()), binary.object().fingerprint};
    for (const Import& import : binary.object().imports) {
      if ((!knows_python_ && is_python_symbol(import.name)) || is_elsewhere(import.version)) continue;
      bool from_torch = false;
      if (!import.version.empty() && provider(rest, import) != nullptr) continue;
      if (const FoundLibrary* lender = provider(linked_torch, import)) {
        // torch also exports parts of the libraries that are linked into it.
        from_torch = is_torch_symbol(import.name) || !scopes_of(import.name).standard;
        if (!from_torch && !foreign_ && provider(rest, import) == nullptr)
          linkage.borrowed.push_back({import.name, lender->name});
      } else if (const FoundLibrary* other = provider(rest, import)) {
        if (other->name.starts_with("libstdc++")) note_if_borrowed(import, other, linkage);
      } else if (has_stated_libstdcxx() && !libstdcxx_since(import.name).empty()) {
        note_if_borrowed(import, nullptr, linkage);
      } else {
        visible.own = own_.about(import.name);
        MissingSymbol missing = trace_symbol(import, binary, visible);
        if (!is_proven(missing, binary, linkage, scope, absent_around)) continue;
        from_torch = missing.owner == Owner::torch;

        linkage.missing.push_back(std::move(missing));
      }
      if (!from_torch) continue;
      use.add(import);
      linkage.uses_torch = true;
      only_shims = only_shims && may_be_shim(import.name);
      if (evidence_.depth == Depth::linked && !may_be_shim(import.name))
        linkage.unstable_symbols.push_back(import.name);
    }
    linkage.stable_abi = linkage.uses_torch && only_shims;
    if (linkage.uses_torch) result_.uses.push_back(std::move(use));
  }

  /// The linker gives a symbol its version unless it found the symbol elsewhere: in the build's torch.
  /// `library` is this machine's libstdc++, or null if that lacks the symbol and the stated one may have it.
  void note_if_borrowed(const Import& import, const FoundLibrary* library, BinaryLinkage& linkage) const {
    std::string since = libstdcxx_since(import.name);
    if (since.empty() && library != nullptr) {
      library->object().exports.scan(import.name + "@GLIBCXX_", [&](const std::string& name) {
        since = name.substr(name.rfind('_') + 1);
        return false;
      });
    }
    std::string needed_anyway = oldest_libstdcxx(linkage.traits);
    keep_newest(needed_anyway, oldest_libstdcxx(linkage_.torch));
    std::string newest = needed_anyway;
    keep_newest(newest, since);
    if (newest != needed_anyway)
      linkage.borrowed.push_back(
          {import.name, library == nullptr ? "libstdc++.so.6" : library->name, "GLIBCXX_" + since});
  }

  /// Whether the symbol would still be missing with the libraries that are absent, or only assumed.
  bool is_proven(const MissingSymbol& missing, const FoundLibrary& binary, const BinaryLinkage& linkage,
                 const Libraries& scope, const Strings& absent_around) const {
    if (missing.difference != SymbolDifference::none_similar || missing.owner == Owner::python) return true;
    if (missing.owner == Owner::runtime && foreign_ && !contains(missing.name, "St3__1")) return false;
    if (missing.owner == Owner::torch)
      return !std::ranges::any_of(linkage.missing_libraries, is_torch_library);
    const SymbolScopes place = scopes_of(missing.name);
    // The libraries of a GPU's driver define only C symbols without versions.
    const auto may_define = [&](const std::string& library) {
      return (!place.mangled && missing.version.empty()) || !is_driver_library(library);
    };
    if (std::ranges::any_of(linkage.missing_libraries, may_define) ||
        std::ranges::any_of(absent_around, may_define) ||
        std::ranges::count(linkage.missing_versions, missing.version, &MissingVersion::version) > 0) {
      return false;
    }
    return std::ranges::none_of(scope, [&](const FoundLibrary* library) {
      if (!library->library->unread || has(torch_, library)) return false;
      if (!missing.version.empty()) return library->name == missing.library;
      // Those are C libraries, which begin their symbols as they are named: ncclSend in libnccl.
      return !place.mangled && (contains(binary.object().needed, library->name) ||
                                (!place.words.empty() && contains(library->name, place.words.front())));
    });
  }

  const Evidence& evidence_;
  Linkage& linkage_;
  LinkResult& result_;
  LibrarySource& source_;
  const Machine& machine_;
  bool complete_;
  bool foreign_ = false;  ///< The libraries of its system are not at hand.
  Loader loader_;
  bool knows_python_ = false;
  /// For each library, the dependent binary that loads the most libraries, and their number.
  std::unordered_map<const FoundLibrary*, std::pair<const FoundLibrary*, std::size_t>> parents_;
  Libraries global_;
  Libraries torch_;
  PackageLibraries own_;
};

}  // namespace

Evidence describe(const PackageSet& set, const PackageFacts& package, const Machine& machine, Depth depth) {
  return {.depth = depth,
          .machine = machine.stated,
          .python = set.python,
          .torch = set.torch,
          .library_path = set.library_path,
          .package = package.metadata.name,
          .version = package.metadata.version,
          .declared_torch = package.metadata.declared_torch(machine.with_python(set.python.version)),
          .roots = package.roots,
          .binaries = package.binaries,
          .optional = package.optional,
          .binds_lazily = package.binds_lazily,
          .published = package.published};
}

LinkResult link(const PackageSet& set, const PackageFacts& package, const Machine& machine,
                LibrarySource& files, Evidence evidence) {
  LinkResult result{std::move(evidence)};
  TorchFacts& torch = result.evidence.torch;
  Strings paths = package.binaries;
  if (paths.empty() && torch.failure.empty() && package.metadata.name != "torch") return result;
  SetSource source(set, files);
  Process process(set, machine, source, result);
  if (result.evidence.depth == Depth::linked) {
    const Platform platform = machine.with_python(set.python.version);
    if (package.metadata.needs("nvidia-*", platform) || package.metadata.needs("cuda-*", platform))
      process.assume_toolkit(package, set);
    if (torch.failure.empty()) torch.failure = process.torch_fault();
  }
  // A binary that no probe came to may be loaded later, after the libraries of the package's dependencies.
  if (result.evidence.depth != Depth::probed && result.evidence.failed_loads.empty()) {
    for (const PackageFacts* other : set.packages) {
      if (other != &package) process.offer(*other);
    }
  }
  if (!torch.failure.empty()) {
    paths.clear();
    const std::string folder = torch.folder.empty() ? set.python.site_packages + "/torch" : torch.folder;
    for (const char* name :
         {"libtorch_global_deps.so", "libc10.so", "libtorch_cpu.so", "libtorch_python.so"}) {
      const std::string path = fmt::format("{}/lib/{}", folder, name);
      if (source.exists(path)) paths.push_back(path);
    }
  }
  process.link(paths);
  return result;
}

}  // namespace matrix
