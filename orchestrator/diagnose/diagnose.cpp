#include "diagnose/diagnose.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "abi/library_names.hpp"
#include "diagnose/explain.hpp"
#include "diagnose/rules/rules.hpp"

namespace matrix {
namespace {

using Rule = rules::Finding (*)(const Situation&);

// In the order in which a user meets the faults. Among symbols, an ABI comes before torch's version: with
// the wrong one, no version of that torch would do.
constexpr std::array rules_in_order{rules::shadowed_install,
                                    rules::static_tls,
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
                                    rules::torch_layout,
                                    rules::crash,
                                    rules::timeout,
                                    rules::slowdown};
// These rules find what keeps the package from working on the target machine, whatever the probes did on this
// one.
constexpr std::array machine_rules{rules::platform,
                                   rules::cuda_libraries,
                                   rules::old_glibc,
                                   rules::old_libstdcxx,
                                   rules::borrowed_symbol_of_machine,
                                   rules::cpu_only,
                                   rules::gpu_arch,
                                   rules::gpu_driver,
                                   rules::numpy_of_torch};
constexpr std::array symbol_rules{rules::python_abi, rules::missing_library, rules::cxx_stdlib,
                                  rules::cxx11_abi,  rules::torch_version,   rules::borrowed_symbol,
                                  rules::own_symbol};
constexpr std::array warning_rules{rules::foreign_libtorch,
                                   rules::warn_of_static_tls,
                                   rules::warn_of_shared_namespaces,
                                   rules::warn_of_shared_paths,
                                   rules::warn_of_cuda_libraries,
                                   rules::warn_of_no_gpu_code,
                                   rules::warn_of_unserved_gpus,
                                   rules::warn_of_partial_code,
                                   rules::warn_of_new_ptx,
                                   rules::warn_of_layouts,
                                   rules::warn_of_driver,
                                   rules::warn_of_torchs_own_needs,
                                   rules::warn_of_torchs_numpy,
                                   rules::warn_of_pybind11,
                                   rules::warn_of_borrowed_symbols,
                                   rules::warn_of_declared_torch,
                                   rules::warn_of_runtime_needs,
                                   rules::warn_of_missing_libraries,
                                   rules::warn_of_no_comparison,
                                   rules::warn_of_gil};

template <std::size_t Count>
std::vector<Cause> apply_rules(const std::array<Rule, Count>& rules, const Situation& situation) {
  std::vector<Cause> causes;
  for (const Rule rule : rules) {
    if (rules::Finding finding = rule(situation)) causes.push_back(std::move(*finding));
  }
  return causes;
}

bool lacks_expected_library(const BinaryLinkage* binary) {
  return std::ranges::any_of(binary->missing_libraries, is_expected_library);
}

/// What the rules would say of the missing symbols of these binaries, if they stood in the way.
std::vector<Cause> latent_faults(Situation situation, const Binaries& binaries, std::string_view opening) {
  situation.blocking = binaries;
  situation.load_failures.clear();
  situation.probe_output.clear();
  std::vector<Cause> warnings =
      binaries.empty() ? std::vector<Cause>() : apply_rules(symbol_rules, situation);
  for (Cause& warning : warnings) {
    warning.summary = fmt::format("{} {}", opening, warning.summary);
    append(warning.evidence, exemption_lines(situation, binaries));
  }
  return warnings;
}

}  // namespace

std::vector<Cause> find_causes(const Situation& situation) {
  if (rules::Finding build = rules::build(situation)) return {*build};
  if (!situation.evidence.torch.failure.empty()) {
    return {apply_rules(std::array{rules::foreign_libtorch, rules::cuda_libraries, rules::static_tls,
                                   rules::system_runtime, rules::torch_broken},
                        situation)
                .front()};
  }
  if (rules::Finding foreign = rules::platform(situation)) return {*foreign};
  std::vector<Cause> causes = apply_rules(rules_in_order, situation);
  // A missing library that the host may provide proves nothing. Nor does a fault in a copy for another torch.
  if (situation.evidence.depth == Depth::linked &&
      std::ranges::none_of(situation.blocking, lacks_expected_library))
    std::ranges::stable_partition(causes,
                                  [](const Cause& cause) { return cause.id != CauseId::missing_library; });
  if (std::ranges::any_of(situation.blocking,
                          [](const BinaryLinkage* binary) { return !binary->copies_for.empty(); }))
    std::erase_if(causes, [](const Cause& cause) {
      return cause.id != CauseId::shadowed_install && cause.id != CauseId::version_guard &&
             cause.id != CauseId::torch_version;
    });
  if (rules::Finding cuda = rules::cuda_libraries(situation)) causes.push_back(*cuda);
  // A proven fault comes before one that the host may mend.
  if (const rules::Finding api = rules::python_api(situation);
      api && (causes.empty() || situation.evidence.depth == Depth::linked))
    causes.insert(causes.begin(), *api);
  if (causes.empty())
    causes = apply_rules(std::array{rules::build_at_import, rules::missing_module, rules::absent_package},
                         situation);
  // Sound binaries do not show which GPU a probe met, or which device it asked an operator for.
  if (causes.empty())
    causes.push_back(gpu_cause_in(situation.probe_output).value_or(rules::unknown(situation)));
  return causes;
}

std::vector<Cause> find_machine_causes(const Situation& situation) {
  return apply_rules(machine_rules, situation);
}

std::vector<Cause> find_warnings(const Situation& situation, const std::vector<Cause>& causes) {
  if (!situation.evidence.torch.failure.empty()) return {};
  std::vector<Cause> warnings = apply_rules(warning_rules, situation);
  Binaries uncalled;
  std::ranges::copy_if(situation.working, std::back_inserter(uncalled), [](const BinaryLinkage* binary) {
    // What is in an unlinked library was found, where the package loaded that one with RTLD_GLOBAL.
    return binary->missing_libraries.empty() &&
           std::ranges::any_of(binary->missing, [](const MissingSymbol& symbol) {
             return symbol.lazy && symbol.difference != SymbolDifference::unlinked;
           });
  });
  Binaries alternatives;
  std::ranges::copy_if(situation.exempt, std::back_inserter(alternatives), [&](const BinaryLinkage* binary) {
    return binary->missing_libraries.empty() && other_python(*binary, situation.evidence.python).empty();
  });
  for (const auto& more :
       {latent_faults(situation, uncalled, "A function is missing, but was not called yet."),
        latent_faults(situation, alternatives, "A file that may not be needed cannot load."),
        rules::warn_of_extra_bounds(situation)}) {
    warnings.insert(warnings.end(), more.begin(), more.end());
  }
  std::erase_if(warnings,
                [&](const Cause& warning) { return std::ranges::count(causes, warning.id, &Cause::id) > 0; });
  std::ranges::move(rules::warn_of_imports(situation), std::back_inserter(warnings));
  return warnings;
}

}  // namespace matrix
