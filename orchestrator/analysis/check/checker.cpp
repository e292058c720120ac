#include "analysis/check/checker.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <ranges>
#include <set>

#include "abi/built_for.hpp"
#include "abi/cuda_wheels.hpp"
#include "abi/library_names.hpp"
#include "analysis/check/dependencies.hpp"
#include "analysis/check/import_check.hpp"
#include "diagnose/judge.hpp"
#include "diagnose/wording.hpp"
#include "engine/workers.hpp"
#include "packages/wheel_name.hpp"
#include "services/host/capacity.hpp"
#include "services/scan/files.hpp"
#include "services/scan/installed.hpp"
#include "services/scan/wheel_reader.hpp"
#include "services/trees/installed_set.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

using Pair = CheckPlan::Pair;

// Each wheel that is being read holds one library on disk and its tables in memory.
constexpr int wheels_at_once = 3;

/// Does the work, and turns what stands in its way into an obstacle.
std::optional<NoVerdict> attempt(const CheckInput& input, const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const InfrastructureError& trouble) {
    return NoVerdict{trouble.state(), trouble.what()};
  } catch (const BadBinary& error) {
    if (!input.wheel || input.wheel->url.is_local()) throw BadInput(error.what());
    return NoVerdict{State::error, error.what()};
  } catch (const std::system_error& error) {
    return NoVerdict{State::error, error.what()};
  }
}

/// What the binaries of one row ask of any torch and any host, given the row's evidence beside each torch.
StringMap needs_of(const std::vector<const Evidence*>& all) {
  static const std::map<CxxAbi, std::string> abi_names{
      {CxxAbi::old_string, "libstdc++, _GLIBCXX_USE_CXX11_ABI=0"},
      {CxxAbi::new_string, "libstdc++, _GLIBCXX_USE_CXX11_ABI=1"},
      {CxxAbi::libcxx, "libc++"}};
  StringMap needs;
  Strings built_for;
  for (const Evidence* evidence : all) {
    for (const BinaryLinkage& binary : evidence->linkage.binaries) {
      const BinaryTraits& traits = binary.traits;
      keep_newest(needs["glibc"], traits.glibc);
      keep_newest(needs["glibcxx"], traits.glibcxx);
      keep_newest(needs["cuda"], traits.cuda);
      keep_newest(needs["pybind11"], traits.pybind11);
      if (!binary.uses_torch) continue;
      if (!binary.built_for.empty() && binary.stable_abi)
        keep_newest(needs["oldest-torch"], binary.built_for.ranges.front().first);
      if (traits.abi != CxxAbi::unknown) needs.emplace("c++", abi_names.at(traits.abi));
      needs["stable-abi"] = binary.stable_abi && needs["stable-abi"] != "no" ? "yes" : "no";
    }
    if (const VersionRanges ranges = package_built_for(evidence->linkage); !ranges.empty())
      append_once(built_for, ranges.text());
  }
  needs["built-for"] = join(built_for, "; ");
  std::erase_if(needs, [](const auto& need) { return need.second.empty(); });
  return needs;
}

/// What keeps each binary of one row from the stable ABI, given the row's evidence beside each torch.
std::vector<UnstableUse> unstable_uses(const std::vector<const Evidence*>& all) {
  std::map<std::string, std::set<std::string>> symbols;
  for (const Evidence* evidence : all) {
    for (const BinaryLinkage& binary : evidence->linkage.binaries) {
      if (!binary.unstable_symbols.empty())
        symbols[short_path(binary.path, *evidence)].insert(binary.unstable_symbols.begin(),
                                                           binary.unstable_symbols.end());
    }
  }
  std::vector<UnstableUse> uses;
  for (const auto& [binary, names] : symbols) {
    std::set<std::string> declarations;
    for (const std::string& name : names) declarations.insert(readable(name));
    uses.push_back({binary, {declarations.begin(), declarations.end()}});
  }
  return uses;
}

/// The tree of files that the plan's packages or its torch lie in; null if there is none.
const InstalledSet* installed_of(const CheckPlan& plan) {
  for (const CheckInput& torch : plan.torches) {
    if (torch.installed) return torch.installed.get();
  }
  return plan.installed.get();
}

class Checker {
 public:
  Checker(const CheckServices& services, CheckPlan& plan)
      : services_(services),
        installed_(installed_of(plan)),
        machine_(installed_ != nullptr ? installed_->machine_for(services.machine()) : services.machine()),
        reader_(services.analyzer.wheels()),
        plan_(plan),
        extensions_(plan.extensions.size()),
        dependencies_(plan.extensions.size()),
        torches_(plan.torches.size()),
        sets_(plan.torches.size()),
        results_(plan.pairs.size()) {}

  CheckResult run(int cores) {
    std::vector<std::vector<std::size_t>> columns(torches_.size());
    for (std::size_t i = 0; i < results_.size(); ++i) columns[plan_.pairs[i].torch].push_back(i);
    for_each_index(torches_.size() + extensions_.size(), wheels_at_once, [this](std::size_t i) {
      const bool is_torch = i < torches_.size();
      CheckInput& input = is_torch ? plan_.torches[i] : plan_.extensions[i -= torches_.size()];
      if (!input.obstacle && !input.name.empty())
        input.obstacle = attempt(input, [&] { is_torch ? open_torch(input, i) : open_extension(input, i); });
    });
    for_each_index(columns.size(), std::min(cores, wheels_at_once),
                   [&](std::size_t i) { link_column(columns[i], i); });

    std::vector<Evidence> evidence;
    evidence.reserve(results_.size());
    std::map<std::string, std::vector<const Evidence*>> by_row;
    std::vector<Analysis> results = services_.analyzer.analyze(std::move(results_), cores);
    ImportCheck imports(services_, plan_, extensions_);
    std::vector<Packages> dependencies(results.size());
    // Some of the time goes to waiting for files.
    for_each_index(results.size(), cores + 1, [&](std::size_t i) {
      check_interrupt();
      withhold_if_unsure(plan_.pairs[i], results[i]);
      dependencies[i] = imports.judge_pair(plan_.pairs[i], set_of(plan_.pairs[i]), results[i]);
    });
    for (Analysis& result : results) {
      const Pair& pair = plan_.pairs[evidence.size()];
      record(std::move(result.verdict), plan_.run.cells[pair.cell]);
      for (const std::string& line : result.evidence.imports.value_or(ImportEvidence()).not_followed)
        append_once(plan_.run.info.not_checked, "what depends on " + line);
      const Evidence& kept = evidence.emplace_back(std::move(result.evidence));
      if (kept.torch.failure.empty()) by_row[plan_.extensions[pair.extension].name].push_back(&kept);
    }
    for (RowInfo& row : plan_.run.info.rows) {
      row.needs = needs_of(by_row[row.name]);
      row.unstable = unstable_uses(by_row[row.name]);
    }
    return {std::move(plan_.run), std::move(evidence), std::move(dependencies)};
  }

 private:
  /// Why a wheel that may hold a library of the package's could not be read, if there is such a wheel.
  std::optional<NoVerdict> unread_supplier(const Pair& pair, const Verdict& verdict) const {
    const auto needs = [&](const std::string& path) {
      return std::ranges::any_of(extensions_[pair.extension].files, [&](const auto& file) {
        return contains(file.second.library.object.needed, file_name(path));
      });
    };
    for (const SetWheel& set_wheel : plan_.set_wheels) {
      if (!set_wheel.trouble) continue;
      const bool may_supply = verdict.compatibility() == Compatibility::needs_host_library ||
                              std::ranges::any_of(set_wheel.facts.files | std::views::keys, needs);
      if (may_supply) return unsearched(set_wheel.wheel.name, *set_wheel.trouble);
    }
    for (const std::size_t row : pair.dependencies) {
      const CheckInput& dependency = plan_.extensions[row];
      if (dependency.obstacle && verdict.compatibility() == Compatibility::needs_host_library)
        return unsearched(dependency.name, *dependency.obstacle);
    }
    return dependencies_[pair.extension].trouble;
  }

  /// Where a wheel that the package may take libraries from could not be read, only a proven failure stands.
  void withhold_if_unsure(const Pair& pair, Analysis& result) const {
    if (result.verdict.state == State::fail || result.evidence.obstacle) return;
    result.evidence.obstacle = unread_supplier(pair, result.verdict);
    if (result.evidence.obstacle) result.verdict = judge(result.evidence);
  }

  void open_extension(const CheckInput& input, std::size_t index) {
    if (input.code != nullptr) {
      extensions_[index] = *input.code;
      return;
    }
    if (input.set_wheel || input.is_torch_itself) {
      extensions_[index] =
          input.set_wheel ? plan_.set_wheels[*input.set_wheel].facts : PackageFacts{{"torch"}};
      return;
    }
    PackageFacts& facts = extensions_[index] =
        input.wheel ? reader_.extension(*input.wheel) : scan_extension(input.path);
    if (input.wheel) facts.published = input.wheel->uploaded;
    if (input.row != nullptr) {
      facts.optional = input.row->recipe->optional;
      for (const Strings* list : {&input.row->recipe->requirements, &input.row->settings.requirements}) {
        for (const std::string& text : *list) {
          if (required_name(text) != "torch")
            facts.metadata.requirements.push_back(Requirement::lenient(text));
        }
      }
    }
    const auto pair = std::ranges::find(plan_.pairs, index, &Pair::extension);
    if (pair == plan_.pairs.end()) return;
    Strings provided;
    for (const std::size_t row : pair->dependencies)
      provided.push_back(normal_name(plan_.extensions[row].row->recipe->package));
    dependencies_[index] = dependencies_with_libraries(services_, facts, input.indexes,
                                                       plan_.run.cells[pair->cell].python, provided);
  }

  /// A library that one of torch's declared dependencies brings, such as MKL, is not lacking.
  void drop_supplied_libraries(const Pair& pair, Linkage& linkage) const {
    if (linkage.torch_lacks.empty()) return;
    const std::set<std::string> supplied =
        list_required_libraries(services_, torches_[pair.torch].metadata, plan_.run.cells[pair.cell].python);
    std::erase_if(linkage.torch_lacks,
                  [&](const auto& need) { return supplied.contains(lower(need.first)); });
  }

  void open_torch(const CheckInput& input, std::size_t index) {
    PackageSet& set = sets_[index];
    if (input.installed) {
      set = input.installed->base;
      torches_[index] = input.installed->find("torch")->facts;
      set.packages = {&torches_[index]};
      return;
    }
    set = input.wheel ? WheelReader::set_of(torches_[index] =
                                                reader_.torch(*input.wheel, services_.analyzer.torches()))
                      : scan_torch(input.path);
    if (const auto name = input.wheel ? WheelName::parse(input.wheel->url.file()) : std::nullopt)
      set.python.version = name->tag.only_python();
    if (installed_ == nullptr) return;
    set.python = installed_->base.python;
    set.folders = installed_->base.folders;
    set.library_path = installed_->base.library_path;
  }

  /// Another torch than the set's own would bring other CUDA libraries.
  void add_members(PackageSet& set, const CheckInput& torch) const {
    set.complete = torch.owns_set && !plan_.is_partial;
    for (const SetWheel& set_wheel : plan_.set_wheels) {
      if (torch.owns_set || !set_wheel.wheel.name.starts_with("nvidia-"))
        set.packages.push_back(&set_wheel.facts);
      if (set_wheel.wheel.name == "numpy") set.torch.numpy = set_wheel.wheel.version;
    }
  }

  /// Reads as much of a set's CUDA libraries as it takes to tell.
  std::vector<Clash> cuda_clashes(std::size_t torch, DiskSource& disk) {
    const CheckInput& input = plan_.torches[torch];
    if (!input.wheel && !input.installed)
      return input.column == nullptr ? installed_cuda_clashes(sets_[torch], machine_, disk)
                                     : std::vector<Clash>();
    if (!input.owns_set) return {};
    PackageSet set = sets_[torch];
    add_members(set, input);
    InstalledSource files(installed_, disk);
    for (std::set<std::pair<const PackageFacts*, std::string>> tried;;) {
      CudaFindings found = examine_cuda_wheels(set, machine_, files);
      std::erase_if(found.unread,
                    [&](const auto& library) { return !input.wheel || !tried.insert(library).second; });
      if (plan_.is_partial)
        std::erase_if(found.clashes, [](const Clash& one) {
          // What the listing leaves out is installed, and this host's libraries are not.
          return one.kind == Clash::Kind::absent || one.package.starts_with('/');
        });
      if (found.unread.empty()) return std::move(found.clashes);
      for_each_index(found.unread.size(), wheels_at_once, [&](std::size_t i) {
        const auto& [owner, path] = found.unread[i];
        const auto set_wheel =
            std::ranges::find(plan_.set_wheels, owner, [](const SetWheel& one) { return &one.facts; });
        const bool of_torch = set_wheel == plan_.set_wheels.end();
        reader_.read_member(of_torch ? *input.wheel : set_wheel->wheel,
                            of_torch ? torches_[torch] : set_wheel->facts, path);
      });
    }
  }

  /// The pair as one environment, with the library path that its probes would have.
  PackageSet set_of(const Pair& pair) const {
    const CheckInput& torch = plan_.torches[pair.torch];
    const Row* row = plan_.extensions[pair.extension].row;
    const std::string& python = plan_.run.cells[pair.cell].python;
    PackageSet set = sets_[pair.torch];
    set.packages.insert(set.packages.begin(), &extensions_[pair.extension]);
    for (const std::size_t dependency : pair.dependencies) set.packages.push_back(&extensions_[dependency]);
    for (const PackageFacts& dependency : dependencies_[pair.extension].packages)
      set.packages.push_back(&dependency);
    add_members(set, torch);
    if (set.python.version.empty() && Version::parse(python)) set.python.version = python;
    append(set.library_path, split(torch.runtime, ':'));
    if (row == nullptr || torch.column == nullptr) return set;
    StringMap values = placeholders(torch.column->variant, python, set.torch.cuda);
    values["out"] = PackageFacts::site.substr(0, PackageFacts::site.size() - 1);
    append(set.library_path,
           split(expand(lookup(cell_variables(*row, *torch.column), "LD_LIBRARY_PATH"), values), ':'));
    return set;
  }

  /// In a whole system, a library that lies in no folder is one that neither the package nor a host can
  /// bring.
  void note_absent_libraries(Linkage& linkage) const {
    if (installed_ == nullptr || !installed_->is_system) return;
    for (BinaryLinkage& binary : linkage.binaries) {
      std::ranges::copy_if(binary.missing_libraries, std::back_inserter(binary.absent_libraries),
                           [&](const std::string& name) {
                             return !is_driver_library(name) &&
                                    !installed_->files->has_library_named(file_name(name));
                           });
    }
  }

  /// The pairs of one torch go in turn, since any of them may add to its record.
  void link_column(const std::vector<std::size_t>& column, std::size_t torch) {
    const CheckInput& input = plan_.torches[torch];
    DiskSource disk = services_.analyzer.disk();
    InstalledSource files(installed_, disk);
    std::optional<NoVerdict> member_obstacle;
    std::vector<Clash> of_torch;
    const std::optional<NoVerdict> cuda_obstacle =
        input.obstacle ? input.obstacle : attempt(input, [&] { of_torch = cuda_clashes(torch, disk); });
    for (const std::size_t index : column) {
      check_interrupt();
      const Pair& pair = plan_.pairs[index];
      const PackageSet set = set_of(pair);
      const PackageFacts& package = extensions_[pair.extension];
      const CheckInput& row = plan_.extensions[pair.extension];
      std::optional<NoVerdict> obstacle = input.obstacle        ? input.obstacle
                                          : row.is_torch_itself ? cuda_obstacle
                                                                : row.obstacle;
      for (LinkResult& result = results_[index]; !obstacle;) {
        result = link(set, package, machine_, files, describe(set, package, machine_, Depth::linked));
        note_absent_libraries(result.evidence.linkage);
        if (!row.set_wheel) result.evidence.clashes = of_torch;
        std::ranges::copy_if(
            plan_.clashes, std::back_inserter(result.evidence.clashes), [&](const Clash& clash) {
              return row.set_wheel && (clash.package == package.pin() || clash.other == package.pin());
            });
        if (result.unread.empty() || !input.wheel) break;
        const std::string unread_library = result.unread.front().substr(PackageFacts::site.size());
        if (!member_obstacle)
          member_obstacle =
              attempt(input, [&] { reader_.read_member(*input.wheel, torches_[torch], unread_library); });
        obstacle = member_obstacle;
      }
      if (!obstacle && input.wheel)
        obstacle = attempt(input, [&] { drop_supplied_libraries(pair, results_[index].evidence.linkage); });
      if (obstacle) results_[index] = {{.obstacle = obstacle}};
    }
  }

  const CheckServices& services_;
  const InstalledSet* installed_;
  const Machine machine_;
  const WheelReader& reader_;
  CheckPlan& plan_;
  std::vector<PackageFacts> extensions_;
  std::vector<Dependencies> dependencies_;  ///< Of each extension, those that it takes libraries from.
  std::vector<PackageFacts> torches_;
  std::vector<PackageSet> sets_;  ///< Of each torch alone.
  std::vector<LinkResult> results_;
};

}  // namespace

CheckResult check_pairs(const CheckServices& services, CheckPlan& plan) {
  return Checker(services, plan).run(machine_capacity(0).cores);
}

}  // namespace matrix
