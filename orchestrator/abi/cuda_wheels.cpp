#include "abi/cuda_wheels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "abi/clashes.hpp"
#include "abi/library_names.hpp"
#include "abi/loader.hpp"
#include "abi/set_source.hpp"
#include "mangling/symbol.hpp"

namespace matrix {
namespace {

using Kind = Clash::Kind;

bool brings_gpu_library(const PackageFacts& package) {
  return std::ranges::any_of(package.owned, [](const PackageFacts::Owned& file) {
    return !contains(file.path, ".libs/") && is_library_name(file.path) &&
           is_gpu_library(file_name(file.path));
  });
}

/// "12" of nvidia-nccl-cu12, and "13" of a wheel that installs into nvidia/cu13/.
std::string cuda_of(const PackageFacts& package) {
  const std::string name = normal_name(package.metadata.name);
  if (matches("*-cu[0-9][0-9]", name)) return name.substr(name.size() - 2);
  for (const PackageFacts::Owned& file : package.owned) {
    if (matches("nvidia/cu[0-9][0-9]/*", file.path)) return file.path.substr(9, 2);
  }
  return {};
}

class CudaWheelCheck {
 public:
  CudaWheelCheck(PackageSet set, const Machine& machine, LibrarySource& files)
      : set_(std::move(set)),
        source_(set_, files),
        loader_(source_, set_, machine),
        site_(set_.torch.folder.substr(0, set_.torch.folder.rfind('/') + 1)),
        major_(set_.torch.cuda.substr(0, set_.torch.cuda.find('.'))) {
    const Platform platform = machine.with_python(set_.python.version);
    for (const std::string& text : set_.torch.requirements) {
      const Requirement one = Requirement::lenient(text);
      if (one.marker.holds(platform) != false) pins_.try_emplace(one.name, one);
    }
    // From CUDA 13 on, torch names most of NVIDIA's wheels through the extras of a package that holds
    // nothing.
    for (const PackageFacts* package : set_.packages) {
      if (brings_gpu_library(*package)) wheels_.push_back(package);
      if (!package->owned.empty() || !pins_.contains(normal_name(package->metadata.name))) continue;
      for (const Requirement& one : package->metadata.requirements) pins_.try_emplace(one.name, one);
    }
  }

  CudaFindings run() {
    std::ranges::stable_partition(wheels_,
                                  [&](const PackageFacts* wheel) { return pin_of(*wheel) != nullptr; });
    for (Clash& clash : find_shared_paths(wheels_)) {
      if (clash.library.empty()) continue;
      doubted_.insert(*std::ranges::find(wheels_, clash.package, &PackageFacts::pin));
      overwritten_.push_back(required_name(clash.other));
      result_.clashes.push_back(std::move(clash));
    }
    for (const PackageFacts* wheel : wheels_) check_version(*wheel);
    // The order of installing is not defined, so a doubted wheel may well come last.
    std::ranges::stable_partition(set_.packages,
                                  [&](const PackageFacts* one) { return doubted_.contains(one); });
    load();
    return std::move(result_);
  }

 private:
  const Requirement* pin_of(const PackageFacts& wheel) const {
    const auto found = pins_.find(normal_name(wheel.metadata.name));
    return found == pins_.end() ? nullptr : &found->second;
  }

  /// The requirement that the wheel should meet: torch's own, or else the release that came with torch's
  /// CUDA.
  std::string wanted_of(const PackageFacts& wheel) const {
    if (const Requirement* pin = pin_of(wheel)) return pin->name + pin->specifier.text();
    if (!wheel.metadata.version.starts_with(major_ + '.')) return {};
    return fmt::format("{}>={}", normal_name(wheel.metadata.name), set_.torch.cuda);
  }

  void check_version(const PackageFacts& wheel) {
    const std::string& version = wheel.metadata.version;
    const Requirement* pin = pin_of(wheel);
    const std::string cuda = cuda_of(wheel);
    if (pin == nullptr && !cuda.empty() && cuda != major_) {
      if (doubted_.insert(&wheel).second)
        result_.clashes.push_back({Kind::other_cuda, wheel.pin(), {}, {}, {cuda}});
      return;
    }
    const Specifier wanted = Requirement::lenient(wanted_of(wheel)).specifier;
    if (wanted.admits(version)) return;
    if (pin != nullptr)
      result_.clashes.push_back(
          {.kind = Kind::other_version, .package = wheel.pin(), .wanted = wanted_of(wheel)});
    // A newer release of a library keeps what the older had.
    const Strings clauses = split(wanted.text(), ',');
    if (std::ranges::any_of(clauses, [&](const std::string& clause) {
          const std::string bound = replace_all(clause.substr(clause.find_first_not_of("<>=!~")), ".*", "");
          return !clause.starts_with('<') && version_less(version, bound);
        }))
      doubted_.insert(&wheel);
  }

  /// The package that provides the library; null if none does. With `replaced`, the result is the package
  /// whose file at that path is overwritten.
  const PackageFacts* owner_of(const FoundLibrary& library, bool replaced = false) const {
    if (!library.path.starts_with(site_)) return nullptr;
    const std::string path = library.path.substr(site_.size());
    const PackageFacts* first = nullptr;
    for (const PackageFacts* package : set_.packages) {
      const auto file = std::ranges::find(package->owned, path, &PackageFacts::Owned::path);
      if (file == package->owned.end() && !package->files.contains(path)) continue;
      if (first == nullptr && (file == package->owned.end() || !file->replaced)) {
        first = package;
      } else if (replaced) {
        return package;
      }
    }
    return replaced ? nullptr : first;
  }

  void load() {
    for (const std::string& path : set_.torch.libraries) {
      if (const FoundLibrary* library = is_gpu_library(file_name(path)) ? loader_.try_open(path) : nullptr)
        loader_.preload(*library);
    }
    // torch looks in its wheels for what no search path leads to.
    for (const PackageFacts* wheel : wheels_) {
      for (const PackageFacts::Owned& file : wheel->owned) {
        const FoundLibrary* library = is_library_name(file.path) && is_gpu_library(file_name(file.path))
                                          ? loader_.try_open(site_ + file.path)
                                          : nullptr;
        if (library != nullptr) loader_.offer(*library);
      }
    }
    Libraries all;
    Strings absent;
    for (const char* name : {"libtorch_global_deps.so", "libtorch_cuda.so", "libtorch_python.so"}) {
      const FoundLibrary* root = loader_.try_open(fmt::format("{}/lib/{}", set_.torch.folder, name));
      const Closure closure = root != nullptr ? loader_.load(*root) : Closure();
      for (const FoundLibrary* library : closure.libraries) {
        if (is_gpu_library(library->name)) loader_.preload(*library);
        if (std::ranges::count(all, library) == 0) all.push_back(library);
      }
      for (const std::string& missing : closure.missing) {
        if (is_gpu_library(missing) && !is_offered(missing)) append_once(absent, missing);
      }
    }
    for (const FoundLibrary* library : all) {
      if (is_gpu_library(library->name) || is_torch_library(library->name)) bind(*library, all);
      name_borrowed(*library);
    }
    if (!absent.empty()) name_absent(absent);
  }

  bool is_offered(const std::string& name) const {
    return std::ranges::any_of(wheels_, [&](const PackageFacts* wheel) {
      return std::ranges::any_of(wheel->files,
                                 [&](const auto& file) { return file_name(file.first) == name; });
    });
  }

  /// torch's requirement on the wheel that has this library, if that wheel is not there.
  const Requirement* missing_wheel_of(const std::string& library) const {
    const std::string stem =
        replace_all(lower(library.substr(3, library.find('.') - 3)), "cudart", "runtime");
    for (const auto& [name, pin] : pins_) {
      const auto is_it = [&](const PackageFacts* one) { return normal_name(one->metadata.name) == pin.name; };
      if (matches_any({"nvidia*-" + stem, "nvidia*-" + stem + "-cu[0-9]*"}, name) &&
          std::ranges::none_of(set_.packages, is_it))
        return &pin;
    }
    return nullptr;
  }

  /// The machine's own copy of a library hides that its wheel is missing, and may be for another CUDA.
  void name_borrowed(const FoundLibrary& library) {
    const Requirement* pin = is_gpu_library(library.name) && !library.path.starts_with(site_)
                                 ? missing_wheel_of(library.name)
                                 : nullptr;
    if (pin == nullptr) return;
    result_.clashes.push_back({.kind = Kind::other_version,
                               .package = "The host's " + library.path,
                               .wanted = pin->name + pin->specifier.text()});
  }

  void name_absent(const Strings& names) {
    Clash clash{.kind = Kind::absent, .items = names};
    for (const std::string& library : names) {
      const Requirement* pin = clash.wanted.empty() ? missing_wheel_of(library) : nullptr;
      if (pin == nullptr) continue;
      clash.package = pin->name;
      clash.wanted = pin->name + pin->specifier.text();
    }
    // A torch that requires no wheel for the library takes the library from the machine.
    if (!clash.wanted.empty() || !set_.torch.failure.empty()) result_.clashes.push_back(std::move(clash));
  }

  /// Whether the wheel depends on a wheel that is doubted or overwritten, or on a missing wheel of NVIDIA's.
  bool builds_on_doubted(const PackageFacts& wheel) const {
    const auto is_absent = [&](const Requirement& one) {
      if (contains(overwritten_, one.name)) return true;
      return one.name.starts_with("nvidia-") && one.marker.holds({}) == true &&
             std::ranges::none_of(set_.packages, [&](const PackageFacts* other) {
               return normal_name(other->metadata.name) == one.name;
             });
    };
    return std::ranges::any_of(wheel.metadata.requirements, is_absent) ||
           std::ranges::any_of(doubted_, [&](const PackageFacts* other) {
             return wheel.metadata.needs(normal_name(other->metadata.name), {});
           });
  }

  void bind(const FoundLibrary& user, const Libraries& all) {
    Libraries lenders;
    std::ranges::copy_if(all, std::back_inserter(lenders), [&](const FoundLibrary* library) {
      return is_gpu_library(library->name) && contains(user.object().needed, library->name);
    });
    const PackageFacts* owner = owner_of(user);
    // The records of torch's own libraries hold no imports.
    const bool wanted =
        is_torch_library(user.name)
            ? user.object().imports.empty() && user.name != "libtorch_global_deps.so" &&
                  std::ranges::any_of(
                      lenders, [&](const FoundLibrary* one) { return doubted_.contains(owner_of(*one)); })
            : user.library->unread && owner != nullptr &&
                  (doubted_.contains(owner) || builds_on_doubted(*owner));
    if (wanted && owner != nullptr) result_.unread.emplace_back(owner, user.path.substr(site_.size()));
    for (const FoundLibrary* lender : lenders) {
      Strings missing;
      for (const Import& import : lender->library->unread ? std::vector<Import>() : user.object().imports) {
        const auto defines = [&](const FoundLibrary* library) { return library->object().defines(import); };
        if (is_due_from(*lender, import, user) && std::ranges::none_of(all, defines))
          missing.push_back(import.name);
      }
      if (!missing.empty()) blame(*lender, user, missing);
    }
  }

  static bool is_due_from(const FoundLibrary& lender, const Import& import, const FoundLibrary& user) {
    if (!import.version.empty()) {
      const auto& needs = user.object().version_needs;
      const auto need = std::ranges::find(needs, import.version, &VersionNeed::version);
      return need != needs.end() && need->library == lender.name;
    }
    // These are C libraries, which begin their symbols as they are named: ncclSend in libnccl.
    const SymbolScopes place = scopes_of(import.name);
    return !place.mangled && !place.words.empty() &&
           lender.name.starts_with(fmt::format("lib{}.", place.words.front()));
  }

  void blame(const FoundLibrary& lender, const FoundLibrary& user, const Strings& missing) {
    const PackageFacts* owner = owner_of(lender);
    const PackageFacts* overwritten_package = owner_of(lender, true);
    const PackageFacts* asker = owner_of(user);
    result_.clashes.push_back(
        {.kind = Kind::lacks_symbols,
         .package = owner != nullptr ? owner->pin() : lender.path.substr(0, lender.path.rfind('/')),
         .other = asker != nullptr ? fmt::format("{} of {}", user.name, asker->pin()) : user.name,
         .library = lender.name,
         .items = missing,
         .wanted = owner != nullptr ? wanted_of(*owner) : "",
         .overwritten_package = overwritten_package != nullptr ? overwritten_package->pin() : ""});
  }

  PackageSet set_;
  SetSource source_;
  Loader loader_;
  std::string site_;
  std::string major_;
  std::map<std::string, Requirement> pins_;
  std::vector<const PackageFacts*> wheels_;  ///< Those that bring CUDA's libraries.
  std::set<const PackageFacts*> doubted_;
  Strings overwritten_;
  CudaFindings result_;
};

}  // namespace

CudaFindings examine_cuda_wheels(PackageSet set, const Machine& machine, LibrarySource& files) {
  if (set.torch.cuda.empty() || set.torch.folder.empty()) return {};
  return CudaWheelCheck(std::move(set), machine, files).run();
}

}  // namespace matrix
