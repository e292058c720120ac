#include "analysis/check/set_contents.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/check/conda_part.hpp"
#include "analysis/check/source_archives.hpp"
#include "gpu/drivers.hpp"
#include "services/project_files/conda_names.hpp"
#include "services/trees/conda_packages.hpp"

namespace matrix {
namespace {

using SetLine = RequirementsFile::Line;

/// `pip freeze` keeps no word of the index that a build such as 2.7.1+cu128 came from.
void add_variant_index(RequirementsFile& file, const Resolver& resolver) {
  Indexes& indexes = file.indexes;
  for (const SetLine& line : file.lines) {
    const std::string version = line.requirement.specifier.pinned();
    if (line.requirement.name != "torch" || variant_of(version).empty() || !line.index.empty() ||
        !indexes.urls.empty() || !indexes.default_url.empty() || !indexes.find_links.empty())
      continue;
    indexes.urls = resolver.places_for({}, variant_of(version), contains(version, ".dev")).front().urls;
  }
}

/// The packages of the files, with the extras that were asked for. Without any, and if the default packages
/// include no torch, `may_add_extra` takes the first extra that does.
DeclaredSet selection_of(const SetFiles& files, const Machine& machine, const std::string& python,
                         const Strings& extras, bool may_add_extra) {
  const Strings known = files.form ? files.form->extras() : Strings();
  for (const std::string& extra : extras) {
    if (!files.form) throw BadInput("--extra is for a project or a lock");
    if (!contains(known, extra))
      throw BadInput(fmt::format("{} has no extra or group '{}'; it has {}", files.name, extra,
                                 known.empty() ? "none" : join(known, ", ")));
  }
  if (!files.form) {
    // A freeze of conda's packages has the paths of the machines that built them, and cannot be installed.
    const bool is_freeze =
        std::ranges::any_of(files.requirements.unreadable, &UnreadablePackage::is_elsewhere);
    return {.requirements = files.requirements, .is_listing = is_freeze};
  }
  DeclaredSet selection = files.form->select(machine, python, extras);
  for (const std::string& extra :
       may_add_extra&& extras.empty() && !selection.names_torch() ? known : Strings()) {
    DeclaredSet more = files.form->select(machine, python, {extra});
    if (!more.names_torch()) continue;
    selection = std::move(more);
    selection.locked.warnings.push_back(fmt::format(
        "{} has torch only with an extra, so '{}' is taken; --extra names another", files.name, extra));
    break;
  }
  return selection;
}

/// Adds the requirements that were named beside a project.
void add_other_requirements(const SetFiles& files, RequirementsFile& own) {
  const RequirementsFile& others = files.requirements;
  if (!files.form) return;
  own.lines.insert(own.lines.end(), others.lines.begin(), others.lines.end());
  own.unreadable.insert(own.unreadable.end(), others.unreadable.begin(), others.unreadable.end());
  append(own.unjudged, others.unjudged);
  append(own.indexes.urls, others.indexes.urls);
  append(own.indexes.find_links, others.indexes.find_links);
}

bool is_whole(const DeclaredSet& selection) {
  return selection.requirements.no_deps || !selection.locked.wheels.empty() ||
         !selection.conda.packages.empty();
}

/// The wheels of the recorded torch that a selection pins.
Packages recorded_wheels_of(const CheckServices& services, const DeclaredSet& selection) {
  Packages wheels;
  for (const SetLine& line : selection.requirements.lines) {
    for (const TorchSummary* summary : services.analyzer.torches().summaries()) {
      if (line.requirement.name != "torch" ||
          summary->version != public_version(line.requirement.specifier.pinned()))
        continue;
      for (const KnownWheel& wheel : summary->wheels) wheels.push_back({.url = Url(wheel.file)});
    }
  }
  return wheels;
}

class SetReader {
 public:
  SetReader(const CheckServices& services, const SetFiles& files, const CheckRequest& request)
      : services_(services), files_(files), request_(request) {}

  SetContents read(bool may_add_extra) {
    contents_.python = python_of(services_, files_, request_);
    selection_ = selection_of(files_, services_.machine(), contents_.python, request_.extras, may_add_extra);
    if (files_.form && is_whole(selection_) && !files_.requirements.lines.empty())
      throw BadInput(files_.name + " is a whole set; name nothing beside it");
    add_other_requirements(files_, selection_.requirements);
    contents_.resolved = selection_.locked;
    contents_.installed = files_.installed;
    if (!selection_.conda.empty()) read_conda();
    if (contents_.installed) take_python_of_files();
    read_wheels();
    contents_.is_partial = selection_.is_partial;
    if (selection_.is_listing) require_same_torch();
    add_source_archives(services_, contents_);
    return std::move(contents_);
  }

 private:
  void read_conda() {
    conda_ = solve_conda_part(services_, selection_, request_.python, contents_.resolved);
    const RequirementsFile& pip = selection_.requirements;
    const bool has_pips_torch =
        find_package(selection_.locked.wheels, "torch") != nullptr ||
        (pip.no_deps && std::ranges::count(pip.lines, "torch",
                                           [](const SetLine& line) { return line.requirement.name; }) > 0);
    if (has_pips_torch) drop_condas_torch();
    contents_.installed = read_conda_packages(conda_, services_.tools, services_.listener);
  }

  /// Returns whether conda had a torch.
  bool drop_condas_torch() {
    const Package* torch = find_package(conda_, "pytorch");
    if (torch == nullptr) return false;
    contents_.resolved.warnings.push_back(
        fmt::format("pip installs a torch over conda's pytorch {}, so pip's is judged", torch->version));
    return std::erase_if(conda_, [](const Package& one) {
             return one.name == "pytorch" || one.name == "libtorch";
           }) > 0;
  }

  void take_python_of_files() {
    const InstalledSet& installed = *contents_.installed;
    const std::string& asked = request_.python;
    append(contents_.resolved.warnings, installed.warnings);
    const std::string& driver = services_.machine().stated.driver;
    if (is_older_driver(driver, installed.bundled_driver))
      contents_.resolved.warnings.push_back(
          fmt::format("the image has CUDA's compatibility libraries {}. On a data-centre GPU, NVIDIA's "
                      "container toolkit can use them "
                      "in place of driver {}; --driver {} judges that",
                      installed.bundled_driver, driver, installed.bundled_driver));
    if (installed.python.empty()) {
      if (!Version::parse(contents_.python)) contents_.python = services_.pythons.default_version();
      return;
    }
    if (matches("[0-9]*", asked) && minor_version(asked) != minor_version(installed.python))
      throw BadInput(fmt::format("{} has Python {}, not {}", files_.name, installed.python, asked));
    contents_.python = installed.python;
  }

  /// pip leaves a package of conda's in place if that meets its requirement.
  ResolvedSet resolve_beside_conda(bool keeps_torch) const {
    RequirementsFile file = selection_.requirements;
    if (!file.no_deps) add_variant_index(file, services_.resolver);
    for (const InstalledPackage& package : contents_.installed && !file.no_deps
                                               ? contents_.installed->packages
                                               : std::vector<InstalledPackage>()) {
      const std::string name = normal_name(package.facts.metadata.name);
      const auto replaces = [&](const SetLine& line) {
        return line.requirement.name == name &&
               (!line.requirement.url.empty() ||
                !line.requirement.specifier.admits(package.facts.metadata.version));
      };
      if (!package.facts.metadata.version.empty() && (keeps_torch || name != "torch") &&
          std::ranges::none_of(file.lines, replaces))
        file.provided.push_back(name);
    }
    return services_.resolver.resolve(file, services_.pythons.get(contents_.python));
  }

  /// Whether a wheel needs another torch than conda's, which pip would then replace.
  bool needs_other_torch(const Packages& wheels) const {
    const InstalledPackage* torch = contents_.installed ? contents_.installed->find("torch") : nullptr;
    if (torch == nullptr || selection_.requirements.no_deps || find_package(wheels, "torch") != nullptr)
      return false;
    return std::ranges::any_of(wheels, [&](const Package& wheel) {
      const Metadata metadata = services_.analyzer.wheels().outline(wheel, true).metadata;
      return !allows_torch(metadata.declared_torch(services_.machine().with_python(contents_.python)),
                           torch->facts.metadata.version);
    });
  }

  void read_wheels() {
    ResolvedSet& all = contents_.resolved;
    const RequirementsFile& file = selection_.requirements;
    for (Package& wheel : std::exchange(all.wheels, {})) {
      try {
        services_.resolver.stamp(wheel, file.indexes);
        wheel.url = services_.resolver.authorize(wheel.url, file.indexes);
        all.wheels.push_back(std::move(wheel));
      } catch (...) {
        all.unpublished.emplace_back(wheel.name + "==" + wheel.version, current_obstacle());
      }
    }
    contents_.indexes = file.indexes;
    for (const SetLine& line : file.lines) {
      if (!line.index.empty()) append_once(contents_.indexes.urls, line.index);
    }
    if (file.lines.empty() && file.unjudged.empty()) return;
    ResolvedSet more = resolve_beside_conda(true);
    if (needs_other_torch(more.wheels)) more = resolve_beside_conda(false);
    if (find_package(more.wheels, "torch") != nullptr && drop_condas_torch())
      contents_.installed = read_conda_packages(conda_, services_.tools, services_.listener);
    std::ranges::move(more.wheels, std::back_inserter(all.wheels));
    std::ranges::move(more.unpublished, std::back_inserter(all.unpublished));
    std::ranges::move(more.unreadable, std::back_inserter(all.unreadable));
    append(all.warnings, more.warnings);
    all.built = std::move(more.built);
  }

  /// A listing gives torch's version, which builds for other CUDAs and those of conda have too.
  void require_same_torch() {
    ResolvedSet& set = contents_.resolved;
    const Package* wheel = find_package(set.wheels, "torch");
    if (wheel == nullptr) return;
    const PackageFacts torch = services_.analyzer.wheels().torch(*wheel, services_.analyzer.torches());
    const auto for_cuda = [](const std::string& cuda) {
      return cuda.empty() ? "without CUDA" : "for CUDA " + minor_version(cuda);
    };
    const bool lists_cuda = std::ranges::any_of(selection_.requirements.lines, [](const SetLine& line) {
      return line.requirement.name.starts_with("nvidia-");
    });
    std::string difference;
    if (selection_.torch_cuda && minor_version(*selection_.torch_cuda) != minor_version(torch.cuda)) {
      difference = fmt::format("it is a build {}, and the index's is one {}",
                               for_cuda(*selection_.torch_cuda), for_cuda(torch.cuda));
    } else if (!selection_.is_partial && !lists_cuda && selection_.conda.empty() &&
               torch.metadata.needs("nvidia-*", services_.machine().with_python(contents_.python))) {
      difference = "the index's build comes with nvidia-* packages, and none is listed";
    }
    if (difference.empty()) return;
    set.unpublished.push_back(
        {"torch==" + wheel->version,
         {State::unknown, fmt::format("the torch {} of {} is not the index's: {}. Name the environment's "
                                      "folder, or for one of conda's the output of "
                                      "`conda list`; --platform names another system",
                                      wheel->version, files_.name, difference)}});
    set.wheels.erase(set.wheels.begin() + (wheel - set.wheels.data()));
  }

  const CheckServices& services_;
  const SetFiles& files_;
  const CheckRequest& request_;
  DeclaredSet selection_;
  Packages conda_;
  SetContents contents_;
};

/// The version that a file states, or else the user's; empty if neither does.
std::string stated_python(const CheckServices& services, const SetFiles& files, const CheckRequest& request) {
  if (files.installed && !files.installed->python.empty()) return files.installed->python;
  if (!request.python.empty() || !files.form) return request.python;
  return files.form->python(services.pythons.default_version(), services.machine());
}

}  // namespace

Packages SetContents::packages() const {
  Packages all = resolved.wheels;
  for (const InstalledPackage& package : installed ? installed->packages : std::vector<InstalledPackage>()) {
    const Metadata& metadata = package.facts.metadata;
    if (!metadata.version.empty() && find_package(all, metadata.name) == nullptr)
      all.push_back({normal_name(metadata.name), metadata.version});
  }
  return all;
}

bool SetContents::is_from_conda(const std::string& name) const {
  const InstalledPackage* package = installed ? installed->find(normal_name(name)) : nullptr;
  return package != nullptr && package->from_conda && find_package(resolved.wheels, name) == nullptr;
}

std::string python_of(const CheckServices& services, const SetFiles& files, const CheckRequest& request) {
  if (std::string stated = stated_python(services, files, request); !stated.empty()) return stated;
  std::string preferred = services.pythons.default_version();
  if (!files.form) return preferred;
  const DeclaredSet selection = files.form->select(services.machine(), preferred, {});
  return choose_python(preferred, {}, recorded_wheels_of(services, selection), services.machine());
}

SetContents contents_of(const CheckServices& services, const SetFiles& files, const CheckRequest& request) {
  // A project may get torch through another package, which shows only once it is resolved.
  const bool is_open =
      files.form && !files.form->extras().empty() && request.extras.empty() &&
      !is_whole(files.form->select(services.machine(), python_of(services, files, request), {}));
  SetContents contents = SetReader(services, files, request).read(!is_open);
  if (is_open && find_package(contents.packages(), "torch") == nullptr)
    contents = SetReader(services, files, request).read(true);
  if (files.form && !contents.installed && stated_python(services, files, request).empty())
    contents.resolved.warnings.push_back(
        fmt::format("{} does not say which Python it is for, so {} is taken; --python names another",
                    files.name, contents.python));
  return contents;
}

RequirementsFile requirements_of(const CheckServices& services, const SetFiles& files,
                                 const CheckRequest& request) {
  DeclaredSet selection =
      selection_of(files, services.machine(), python_of(services, files, request), request.extras, true);
  RequirementsFile& file = selection.requirements;
  if (files.installed || !selection.conda.empty() || !selection.locked.wheels.empty()) {
    SetFiles alone = files;
    alone.requirements = {};
    const SetContents contents = contents_of(services, alone, request);
    file = {.indexes = contents.indexes};
    if (contents.is_from_conda("torch"))
      services.listener(
          Event::note(fmt::format("note: {} has conda's torch, and this set is for pip, whose torch is "
                                  "another build; --from keeps conda's",
                                  files.name)));
    for (const Package& package : contents.packages()) {
      const InstalledPackage* own =
          contents.is_from_conda(package.name) ? contents.installed->find(package.name) : nullptr;
      // conda's builds add to a version, as in "0.14.1a0+b69fce3".
      std::string version = own == nullptr
                                ? package.version
                                : package.version.substr(0, package.version.find_first_not_of("0123456789."));
      if (version.ends_with('.')) version.pop_back();
      if (package.direct) {
        file.add(fmt::format("{} @ {}", package.name, package.url.text()), files.name);
      } else if (Version::parse(version) && (own == nullptr || own->uses_torch || package.name == "torch")) {
        file.add_pin(package.name, version, files.name);
      }
    }
    for (const UnreadablePackage& package : contents.resolved.unreadable)
      file.unjudged.push_back(package.reason);
  }
  add_other_requirements(files, file);
  for (const SetLine& line : file.lines) {
    if (!line.index.empty()) append_once(file.indexes.urls, line.index);
  }
  return std::move(file);
}

}  // namespace matrix
