#include "analysis/check/import_check.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "analysis/check/dependencies.hpp"
#include "engine/workers.hpp"
#include "services/scan/files.hpp"
#include "services/scan/python_folders.hpp"
#include "services/trees/installed_set.hpp"

namespace matrix {
namespace {

/// A package uses torch too if it requires one that cannot do without torch.
void mark_dependents(std::vector<SetWheel>& set_wheels) {
  std::set<std::string> needing{"torch"};
  for (std::size_t before = 0; std::exchange(before, needing.size()) != needing.size();) {
    for (SetWheel& set_wheel : set_wheels) {
      PackageFacts& facts = set_wheel.facts;
      const auto is_needed = [&](const Requirement& one) {
        return needing.contains(one.name) && one.marker.holds({}) == true;
      };
      if (!std::ranges::any_of(facts.metadata.requirements, is_needed)) continue;
      needing.insert(normal_name(facts.metadata.name));
      facts.python.uses_torch = true;
    }
  }
}

bool has_certain_fault(const ImportEvidence& evidence) {
  return std::ranges::count(evidence.faults, ImportFault::Reach::certain, &ImportFault::reach) > 0;
}

}  // namespace

std::vector<CheckInput> python_rows(const CheckServices& services, std::vector<SetWheel>& set_wheels,
                                    const std::vector<CheckInput>& rows) {
  const ImportAnalyzer& analyzer = services.analyzer.imports();
  mark_dependents(set_wheels);
  std::vector<CheckInput> more;
  for (std::size_t place = 0; place < set_wheels.size(); ++place) {
    const PackageFacts& facts = set_wheels[place].facts;
    const bool is_wanted = facts.python.uses_torch || !analyzer.statements().empty();
    if (set_wheels[place].trouble || !is_wanted ||
        std::ranges::count(rows, std::optional(place), &CheckInput::set_wheel) > 0)
      continue;
    if (!facts.python.native_source.empty() || !analyzer.statements_for(facts).empty())
      more.push_back({.name = facts.pin(), .set_wheel = place});
  }
  return more;
}

std::vector<CheckInput> code_rows(const CheckServices& services) {
  std::vector<CheckInput> rows;
  for (const PackageFacts& code : services.analyzer.imports().code())
    rows.push_back({.name = code.metadata.name, .code = &code});
  return rows;
}

ImportCheck::ImportCheck(const CheckServices& services, const CheckPlan& plan,
                         const std::vector<PackageFacts>& packages)
    : services_(services), plan_(plan), packages_(packages) {
  std::set<std::string> names{"torch"};
  for (const SetWheel& one : plan.set_wheels) names.insert(normal_name(one.facts.metadata.name));
  const auto is_met = [&](const Requirement& one) {
    return names.contains(one.name) || one.marker.holds({}) != true;
  };
  // What a source package requires was not resolved with the rest.
  const auto is_resolved = [&](const SetWheel& one) {
    const std::vector<Requirement>& requirements = one.facts.metadata.requirements;
    return !one.facts.python.is_source || !one.facts.python.uses_torch ||
           (!requirements.empty() && std::ranges::all_of(requirements, is_met));
  };
  is_whole_ =
      std::ranges::all_of(plan.set_wheels, is_resolved) &&
      std::ranges::none_of(plan.extensions, [](const CheckInput& one) { return one.obstacle.has_value(); });
}

// A statement about none of the rows is about torch, a dependency or a package that is not there.
std::vector<imports::Statement> ImportCheck::statements_for(std::size_t row) const {
  const ImportAnalyzer& analyzer = services_.analyzer.imports();
  const CheckInput& input = plan_.extensions[row];
  std::vector<imports::Statement> statements =
      input.is_torch_itself ? std::vector<imports::Statement>() : analyzer.statements_for(packages_[row]);
  if (input.row != nullptr && analyzer.statements().empty() && !input.row->recipe->probes.empty()) {
    const Probe& first = input.row->recipe->probes.front();
    if (first.kind == ProbeKind::import) statements.clear();
    for (const std::string& module : first.kind == ProbeKind::import ? first.targets : Strings())
      statements.push_back(ImportAnalyzer::statement_of(module));
  }
  if (input.set_wheel || input.code != nullptr) return statements;
  for (const imports::Statement& statement : analyzer.statements()) {
    if (std::ranges::none_of(
            packages_, [&](const PackageFacts& one) { return ImportAnalyzer::is_about(statement, one); }))
      statements.push_back(statement);
  }
  return statements;
}

const PackageFacts& ImportCheck::torch_files(std::size_t column, const TorchFacts& torch) {
  return torches_.get(column, [&] {
    const CheckInput& input = plan_.torches[column];
    PackageFacts facts{{"torch"}};
    if (!input.path.empty() && fs::exists(fs::path(torch.folder) / "__init__.py")) {
      facts.python.files = python_files_in(fs::path(torch.folder).parent_path(), module_paths(torch.folder));
    }
    return facts;
  });
}

const ImportCheck::Dependencies& ImportCheck::dependencies_beside(const CheckPlan::Pair& pair,
                                                                  const PackageSet& set,
                                                                  const std::string& torch) {
  const CheckInput& row = plan_.extensions[pair.extension];
  const Interpreter& python = interpreter_for(services_, plan_.run.cells[pair.cell].python);
  RequirementsFile file{.indexes = row.indexes};
  // Only wheels are read, so uv need not be asked for newer source packages.
  file.prefers_wheels = true;
  for (const PackageFacts* given : set.packages) {
    if (!given->metadata.name.empty() && (given->metadata.name != "torch" || torch.empty()))
      file.provided.push_back(normal_name(given->metadata.name));
  }
  if (torch.empty()) append_once(file.provided, "torch");
  Strings required;
  for (const Requirement& one : packages_[pair.extension].metadata.requirements) {
    if (one.name != "torch" && !contains(file.provided, one.name) &&
        one.marker.holds(services_.machine().with_python(python.wanted)) != false)
      required.push_back(one.text);
  }
  for (const std::string& text : required) file.add(text, row.name);
  if (!torch.empty()) file.constraints.push_back("torch==" + torch);
  return dependencies_.get(
      {{python.wanted}, file.indexes.arguments(), required, file.provided, file.constraints},
      [&] { return resolve(file, python); });
}

ImportCheck::Dependencies ImportCheck::resolve(const RequirementsFile& file,
                                               const Interpreter& python) const {
  if (file.lines.empty()) return {std::vector<PackageFacts>(file.unreadable.size())};
  ResolvedSet resolved;
  try {
    resolved = services_.resolver.resolve(file, python);
  } catch (const NotPublished&) {
    return {std::vector<PackageFacts>(1)};
  }
  Packages& wheels = resolved.wheels;
  std::erase_if(wheels, [](const Package& wheel) {
    return wheel.name == "torch" || starts_with_any(wheel.name, {"nvidia-", "cuda-"});
  });
  Dependencies found;
  found.packages.resize(wheels.size() + resolved.unpublished.size() + resolved.unreadable.size());
  for_each_index(wheels.size(), Capacity().connections, [&](std::size_t i) {
    found.packages[i] = services_.analyzer.wheels().python_outline(wheels[i]);
  });
  if (plan_.imports != CheckPlan::Imports::with_all_dependencies) return found;
  for_each_index(wheels.size(), Capacity().connections, [&](std::size_t i) {
    const PackageFacts& facts = found.packages[i];
    const bool uses_torch = facts.python.uses_torch || facts.metadata.needs("torch", {});
    if (!uses_torch || !services_.analyzer.wheels().outline(wheels[i], false).may_use_torch) wheels[i] = {};
  });
  std::ranges::copy_if(wheels, std::back_inserter(found.extensions),
                       [](const Package& one) { return !one.name.empty(); });
  return found;
}

const ImportCheck::Dependencies& ImportCheck::dependencies(const CheckPlan::Pair& pair,
                                                           const PackageSet& set) {
  // Most packages' dependencies are the same beside any torch, so they are resolved once.
  const Dependencies& newest = dependencies_beside(pair, set, {});
  const Platform platform = services_.machine().with_python(set.python.version);
  const auto fits = [&](const PackageFacts& one) {
    return allows_torch(one.metadata.declared_torch(platform), set.torch.version);
  };
  return std::ranges::all_of(newest.packages, fits)
             ? newest
             : dependencies_beside(pair, set, public_version(set.torch.version));
}

Packages ImportCheck::judge_pair(const CheckPlan::Pair& pair, PackageSet set, Analysis& result) {
  const ImportAnalyzer& analyzer = services_.analyzer.imports();
  const CheckInput& row = plan_.extensions[pair.extension];
  const PackageFacts& package = packages_[pair.extension];
  const std::vector<imports::Statement> statements = statements_for(pair.extension);
  const bool has_python = row.is_torch_itself ? !statements.empty() : package.python.files != nullptr;
  if (!has_python || plan_.imports == CheckPlan::Imports::none || result.evidence.obstacle ||
      result.verdict.compatibility() == Compatibility::incompatible)
    return {};
  // A prelude may change anything before the import.
  if (row.row != nullptr && !row.row->recipe->prelude.empty()) return {};
  const Platform platform = services_.machine().with_python(set.python.version);
  Strings variables;
  if (const Column* column = plan_.torches[pair.torch].column; column != nullptr && row.row != nullptr)
    std::ranges::copy(cell_variables(*row.row, *column) | std::views::keys, std::back_inserter(variables));
  set.complete = set.complete && is_whole_;
  // The other packages that were named are what the user will have, unless several releases of one were.
  for (const PackageFacts& other : row.row == nullptr && plan_.set_wheels.empty()
                                       ? std::span(packages_)
                                       : std::span<const PackageFacts>()) {
    const auto is_same = [&](const PackageFacts& one) {
      return normal_name(one.metadata.name) == normal_name(other.metadata.name);
    };
    if (other.python.files && !other.python.is_users_code && std::ranges::count_if(packages_, is_same) == 1)
      set.packages.push_back(&other);
  }
  std::optional<NoVerdict> trouble;
  const auto attempt = [&](const auto& work) {
    try {
      work();
    } catch (...) {
      trouble = current_obstacle();
    }
  };
  Packages extensions;
  const bool resolves =
      row.wheel && (!row.wheel->url.is_local() || plan_.imports == CheckPlan::Imports::with_all_dependencies);
  if (resolves && !statements.empty()) {
    attempt([&] {
      const Dependencies& found = dependencies(pair, set);
      extensions = found.extensions;
      for (const PackageFacts& dependency : found.packages) set.packages.push_back(&dependency);
      set.complete = !package.python.is_source || !package.metadata.requirements.empty();
    });
  }
  attempt([&] {
    if (!analyzer.knows(set.torch, platform.cpu)) set.packages.push_back(&torch_files(pair.torch, set.torch));
    result.evidence.imports = analyzer.follow(set, package, statements, platform, variables);
  });
  // What could not be read may have a fault of its own, so only a proven failure stands.
  if (trouble && result.verdict.state != State::fail &&
      !(result.evidence.imports && has_certain_fault(*result.evidence.imports)))
    result.evidence.obstacle = {trouble->state, "its imports could not be followed: " + trouble->reason};
  result.verdict = judge(result.evidence);
  return extensions;
}

}  // namespace matrix
