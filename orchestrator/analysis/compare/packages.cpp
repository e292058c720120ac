#include "analysis/compare/packages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "abi/library_names.hpp"
#include "diagnose/wording.hpp"

namespace matrix {
namespace {

/// One package on one torch.
struct JudgedPair {
  const Cell* cell = nullptr;
  const Evidence* evidence = nullptr;
  const Packages* dependencies = nullptr;

  /// Whether torch leaves the package nothing to miss. A library that the host must bring is not torch's.
  bool links() const {
    return cell->state == State::links || cell->compatibility() == Compatibility::needs_host_library;
  }
  bool fails() const { return is_failure(cell->state); }
};

/// An affected package, with each change that is enough to affect it.
struct Suspects {
  AffectedPackage package;
  Strings changes;
};

/// The symbols, layouts or names behind a cause. If there are none, the cause's meaning stands for them.
Strings changes_behind(const Cause& cause, const Evidence& evidence) {
  const Situation situation(evidence);
  Strings changes;
  if (cause.id == CauseId::torch_version) {
    const auto of_torch = [](const MissingSymbol& symbol) { return symbol.owner == Owner::torch; };
    for (const NeededSymbol& needed : missing_symbols(situation, of_torch))
      changes.push_back(readable(needed.symbol->name) + " is gone");
    for (const BinaryLinkage* binary : situation.blocking) {
      if (!binary->copies_for.empty()) return {"It has a library for each torch, and none for this one"};
    }
    if (changes.empty()) return {"Its requirement leaves this torch out"};
  } else if (cause.id == CauseId::missing_library) {
    for (const BinaryLinkage* binary : situation.blocking) {
      for (const std::string& library : binary->missing_libraries) {
        if (is_expected_library(library)) append_once(changes, library + " does not come with this torch");
      }
    }
  } else if (cause.id == CauseId::torch_layout) {
    for (const BinaryLinkage& binary : evidence.linkage.binaries) {
      for (const LayoutChange& change : binary.layout_changes) {
        if (change.certain == binary.layout_changes.front().certain)
          append_once(changes, change.subject + " has changed");
      }
    }
  } else if (cause.id == CauseId::python_api && evidence.imports) {
    const std::vector<ImportFault>& faults = evidence.imports->faults;
    const bool any_certain = std::ranges::count(faults, ImportFault::Reach::certain, &ImportFault::reach) > 0;
    for (const ImportFault& fault : faults) {
      if (!fault.name.empty() && (!any_certain || fault.reach == ImportFault::Reach::certain))
        append_once(changes, fault.name + " is gone");
    }
  }
  return changes.empty() ? Strings{std::string(traits_of(cause.id).meaning)} : changes;
}

Suspects suspects_of(const std::string& name, const JudgedPair& pair, const Cause& cause) {
  const Evidence& evidence = *pair.evidence;
  return {{.extension = name,
           .torch = pair.cell->torch,
           .cause = cause.id,
           .declared = allows_torch(evidence.declared_torch, evidence.torch.version),
           .summary = cause.summary,
           .evidence = cause.evidence},
          changes_behind(cause, evidence)};
}

/// Gives each package the change that it shares with the most others, and orders the packages.
std::vector<AffectedPackage> by_shared_change(std::vector<Suspects> all) {
  std::map<std::pair<std::string, std::string>, int> counts;
  for (const Suspects& one : all) {
    for (const std::string& change : one.changes) ++counts[{one.package.torch, change}];
  }
  std::vector<AffectedPackage> packages;
  for (Suspects& one : all) {
    one.package.change = std::ranges::min(one.changes, {}, [&](const std::string& change) {
      return std::tuple(-counts[{one.package.torch, change}], change.size(), change);
    });
    packages.push_back(std::move(one.package));
  }
  std::ranges::stable_sort(packages, {}, [&](const AffectedPackage& one) {
    return std::tuple(!one.declared, -counts[{one.torch, one.change}], one.change);
  });
  return packages;
}

/// The binaries of the dependencies that were resolved for each torch, linked with that torch.
class DependencyCheck {
 public:
  DependencyCheck(const CheckServices& services, const CheckPlan& rows, const CheckResult& checked)
      : plan_{.torches = rows.torches, .python = rows.python, .imports = CheckPlan::Imports::none} {
    std::map<std::pair<std::string, std::size_t>, const Package*> wanted;
    for (std::size_t place = 0; place < rows.pairs.size(); ++place) {
      for (const Package& wheel : checked.dependencies[place])
        wanted.emplace(std::pair(wheel.url.text(), rows.pairs[place].torch), &wheel);
    }
    for (const auto& [key, wheel] : wanted)
      plan_.add_row({fmt::format("{}=={}", wheel->name, wheel->version), *wheel}, key.second);
    if (!plan_.pairs.empty()) result_ = check_pairs(services, plan_);
  }

  /// The verdict on the dependency of this name that a pair has. Empty if it has none with such a binary.
  std::optional<JudgedPair> find(const JudgedPair& pair, const std::string& name) const {
    const Package* wheel = find_package(*pair.dependencies, name);
    for (std::size_t place = 0; wheel != nullptr && place < plan_.pairs.size(); ++place) {
      const Cell& cell = result_.run.cells[place];
      if (cell.torch == pair.cell->torch &&
          cell.extension == fmt::format("{}=={}", wheel->name, wheel->version))
        return JudgedPair{&cell, &result_.evidence[place]};
    }
    return std::nullopt;
  }

 private:
  CheckPlan plan_;
  CheckResult result_;
};

class PackageSorter {
 public:
  PackageSorter(const DependencyCheck& dependencies, const CauseIds& fail_on, TorchComparison& comparison)
      : dependencies_(dependencies), fail_on_(fail_on), result_(comparison) {}

  /// `pairs` has the package on each torch, in their order.
  void add(const std::string& name, const std::vector<JudgedPair>& pairs, bool is_torch) {
    const JudgedPair& first = pairs.front();
    if (first.fails() && is_torch) return note_unjudged(name, first);
    if (first.fails()) return result_.already_failing.push_back(name);
    bool is_unbroken = true;
    for (const JudgedPair& later : std::span(pairs).subspan(1)) {
      if (later.links()) {
        is_unbroken = add_new_warnings(name, first, later) && is_unbroken;
        is_unbroken = add_dependencies(name, first, later) && is_unbroken;
        continue;
      }
      is_unbroken = false;
      if (later.fails() && first.links()) {
        add_broken(name, later, later.cell->cause.value_or(Cause()));
      } else {
        note_unjudged(name, later.fails() ? first : later);
      }
    }
    if (is_unbroken && !is_torch) result_.unbroken.push_back(name);
  }

  void finish() {
    result_.broken = by_shared_change(std::move(broken_));
    result_.warned = by_shared_change(std::move(warned_));
  }

 private:
  void note_unjudged(const std::string& name, const JudgedPair& pair) {
    append_once(result_.not_judged, fmt::format("{} on {}: {}", name, pair.cell->torch, pair.cell->detail));
  }

  void add_broken(const std::string& name, const JudgedPair& pair, const Cause& cause) {
    const auto is_same = [&](const Suspects& one) {
      return one.package.extension == name && one.package.torch == pair.cell->torch;
    };
    if (std::ranges::none_of(broken_, is_same)) broken_.push_back(suspects_of(name, pair, cause));
  }

  /// A package may never import a dependency, so it only gets a warning where that is broken. Returns whether
  /// all its dependencies are unbroken.
  bool add_dependencies(const std::string& name, const JudgedPair& first, const JudgedPair& later) {
    bool are_unbroken = true;
    for (const Package& wheel : *later.dependencies) {
      const std::optional<JudgedPair> before = dependencies_.find(first, wheel.name);
      const std::optional<JudgedPair> now = dependencies_.find(later, wheel.name);
      if (!now || now->links() || (before && before->fails())) continue;
      are_unbroken = false;
      const std::string& dependency = now->cell->extension;
      if (!now->fails() || (before && !before->links())) {
        note_unjudged(fmt::format("{}, which {} requires,", dependency, name),
                      now->fails() && before ? *before : *now);
        continue;
      }
      Cause cause = now->cell->cause.value_or(Cause());
      add_broken(dependency, *now, cause);
      cause.summary = fmt::format("It requires {}: {}", dependency, cause.summary);
      warned_.push_back(suspects_of(name, later, cause));
      warned_.back().changes = {fmt::format("Its dependency {} is broken", dependency)};
    }
    return are_unbroken;
  }

  /// Returns whether the package is still unbroken.
  bool add_new_warnings(const std::string& name, const JudgedPair& first, const JudgedPair& later) {
    Cell cell = *later.cell;
    std::erase_if(cell.warnings, [&](const Cause& warning) {
      return std::ranges::count(first.cell->warnings, warning.id, &Cause::id) > 0;
    });
    if (!first.links()) {
      if (apply_fail_on(fail_on_, cell)) note_unjudged(name, first);
      return !cell.cause;
    }
    apply_fail_on(fail_on_, cell);
    if (cell.cause) {
      add_broken(name, later, *cell.cause);
      return false;
    }
    for (const Cause& warning : cell.warnings) warned_.push_back(suspects_of(name, later, warning));
    return true;
  }

  const DependencyCheck& dependencies_;
  const CauseIds& fail_on_;
  TorchComparison& result_;
  std::vector<Suspects> broken_;
  std::vector<Suspects> warned_;
};

}  // namespace

void sort_packages(const CheckServices& services, const CheckPlan& plan, const CheckResult& checked,
                   const CauseIds& fail_on, TorchComparison& comparison) {
  // Each torch has a row of its own, and those rows are one package here.
  std::vector<std::vector<JudgedPair>> rows(plan.extensions.size() + 1);
  for (std::size_t place = 0; place < plan.pairs.size(); ++place) {
    const CheckPlan::Pair& pair = plan.pairs[place];
    std::vector<JudgedPair>& row =
        rows[plan.extensions[pair.extension].is_torch_itself ? 0 : pair.extension + 1];
    row.resize(plan.torches.size());
    row[pair.torch] = {&checked.run.cells[pair.cell], &checked.evidence[place], &checked.dependencies[place]};
  }
  const DependencyCheck dependencies(services, plan, checked);
  PackageSorter sorter(dependencies, fail_on, comparison);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (!rows[row].empty())
      sorter.add(row == 0 ? "torch" : plan.extensions[row - 1].name, rows[row], row == 0);
  }
  sorter.finish();
}

}  // namespace matrix
