#include "diagnose/diagnose.hpp"

#include <array>

#include "abi/library_names.hpp"
#include "diagnose/rules/rules.hpp"

namespace matrix {
namespace {

using Rule = rules::Finding (*)(const Situation&);

// In the order in which a user meets the faults. Among symbols, an ABI comes before torch's version: with
// the wrong one, no version of that torch would do.
constexpr std::array<Rule, 17> rules_in_order{rules::shadowed_install,
                                              rules::version_guard,
                                              rules::python_abi,
                                              rules::import_order,
                                              rules::missing_library,
                                              rules::system_runtime,
                                              rules::cxx_stdlib,
                                              rules::cxx11_abi,
                                              rules::torch_version,
                                              rules::borrowed_symbol,
                                              rules::own_symbol,
                                              rules::numpy_abi,
                                              rules::duplicate_registration,
                                              rules::pybind11_abi,
                                              rules::crash,
                                              rules::timeout,
                                              rules::slowdown};
constexpr std::array<Rule, 7> symbol_rules{rules::python_abi, rules::missing_library, rules::cxx_stdlib,
                                           rules::cxx11_abi,  rules::torch_version,   rules::borrowed_symbol,
                                           rules::own_symbol};
constexpr std::array<Rule, 6> warning_rules{rules::warn_of_pybind11,          rules::warn_of_borrowed_symbols,
                                            rules::warn_of_declared_torch,    rules::warn_of_runtime_needs,
                                            rules::warn_of_missing_libraries, rules::warn_of_no_comparison};

template <std::size_t Count>
std::vector<Cause> apply_rules(const std::array<Rule, Count>& rules, const Situation& situation) {
  std::vector<Cause> causes;
  for (const Rule rule : rules) {
    if (rules::Finding finding = rule(situation)) causes.push_back(std::move(*finding));
  }
  return causes;
}

std::vector<Cause> find_causes(const Situation& situation) {
  if (rules::Finding build = rules::build(situation)) return {*build};
  if (rules::Finding broken = rules::torch_broken(situation))
    return {rules::system_runtime(situation).value_or(*broken)};
  return apply_rules(rules_in_order, situation);
}

/// What the rules would say of the missing symbols of these binaries, if they stood in the way.
std::vector<Cause> dormant_faults(Situation situation, const Binaries& binaries, std::string_view opening) {
  situation.blocking = binaries;
  situation.refusals.clear();
  situation.said.clear();
  std::vector<Cause> warnings =
      binaries.empty() ? std::vector<Cause>() : apply_rules(symbol_rules, situation);
  for (Cause& warning : warnings) warning.summary = fmt::format("{} {}", opening, warning.summary);
  return warnings;
}

std::vector<Cause> find_warnings(const Situation& situation, const std::vector<Cause>& causes) {
  if (!situation.evidence.torch.failure.empty()) return {};
  std::vector<Cause> warnings = apply_rules(warning_rules, situation);
  Binaries uncalled;
  std::ranges::copy_if(situation.working, std::back_inserter(uncalled), [](const BinaryLinkage* binary) {
    // What is in an unlinked library was found, where the package loaded that one with RTLD_GLOBAL.
    return binary->missing_libraries.empty() &&
           std::ranges::any_of(binary->missing, [](const MissingSymbol& symbol) {
             return symbol.lazy && symbol.difference != Difference::unlinked;
           });
  });
  Binaries alternatives;
  std::ranges::copy_if(situation.spared, std::back_inserter(alternatives), [&](const BinaryLinkage* binary) {
    return binary->missing_libraries.empty() && other_python(binary->path, situation.evidence.python).empty();
  });
  for (const auto& more :
       {dormant_faults(situation, uncalled, "A function is missing, but was not called yet."),
        dormant_faults(situation, alternatives, "A file that may not be needed cannot load.")}) {
    warnings.insert(warnings.end(), more.begin(), more.end());
  }
  std::erase_if(warnings,
                [&](const Cause& warning) { return std::ranges::count(causes, warning.id, &Cause::id) > 0; });
  return warnings;
}

void assign(Cell& cell, std::vector<Cause> causes) {
  cell.cause = std::move(causes.front());
  cell.also.assign(std::make_move_iterator(causes.begin() + 1), std::make_move_iterator(causes.end()));
}

/// Whether the binary fails whatever the package and the host do about it.
bool is_certain(const BinaryLinkage* binary, const Evidence& evidence) {
  return !binary->missing_versions.empty() || !other_python(binary->path, evidence.python).empty() ||
         std::ranges::any_of(
             binary->missing_libraries,
             [](const std::string& name) { return is_torch_library(name) || is_gpu_library(name); }) ||
         std::ranges::any_of(binary->missing, [](const MissingSymbol& symbol) {
           return symbol.difference != Difference::unlinked;
         });
}

}  // namespace

void diagnose(const Evidence& evidence, Cell& cell) {
  if (!is_verdict(cell.state)) return;
  const Situation situation(evidence, Viewpoint::probed);
  std::vector<Cause> causes = is_failure(cell.state) ? find_causes(situation) : std::vector<Cause>();
  if (cell.state != State::build_failed) cell.warnings = find_warnings(situation, causes);
  if (!is_failure(cell.state)) return;
  if (causes.empty()) causes.push_back(rules::unknown(situation));
  assign(cell, std::move(causes));
}

Findings examine(const Evidence& evidence) {
  const Situation situation(evidence, Viewpoint::examined);
  Findings result{.findings = find_causes(situation)};
  const bool fails = !situation.failed_probes.empty() || !situation.blocking.empty();
  if (result.findings.empty() && fails) result.findings.push_back(rules::unknown(situation));
  result.warnings = find_warnings(situation, result.findings);
  return result;
}

std::optional<Cause> examine_copies(const std::vector<Copy>& copies, const PythonFacts& python) {
  return rules::shadowed_copies(copies, python);
}

void diagnose_statically(const Evidence& evidence, Cell& cell) {
  const Situation situation(evidence, Viewpoint::examined);
  std::vector<Cause> causes = find_causes(situation);
  cell.warnings = find_warnings(situation, causes);
  const auto certain = [&](const BinaryLinkage* binary) { return is_certain(binary, evidence); };
  if (!causes.empty() && std::ranges::any_of(situation.blocking, certain)) {
    cell.state = State::fail;
    cell.detail = causes.front().summary;
    assign(cell, std::move(causes));
  } else if (!situation.blocking.empty()) {
    cell.state = State::unknown;
    const auto unreadable = std::ranges::find_if(
        situation.blocking, [](const BinaryLinkage* binary) { return !binary->unreadable.empty(); });
    if (unreadable != situation.blocking.end()) {
      cell.detail = (*unreadable)->unreadable;
    } else {
      cell.detail = "it loads only if the package or the host brings what it does not find by itself";
    }
    cell.warnings.insert(cell.warnings.begin(), causes.begin(), causes.end());
  } else if (situation.working.empty()) {
    cell.state = State::unknown;
    cell.detail = "it has no binary to check";
  } else {
    cell.state = State::links;
  }
}

}  // namespace matrix
