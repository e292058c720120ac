#include "fixes/torch_needs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/evidence.hpp"
#include "packages/requirement.hpp"
#include "text/table.hpp"

namespace matrix {

const EmbeddedFiles& fix_tables();

namespace {

/// One row of torch_needs.tsv.
struct Need {
  std::string before;
  std::string kind;
  std::string value;
};

std::vector<Need> all_needs() {
  std::vector<Need> needs;
  for (const Strings& row : read_table(fix_tables(), "torch_needs.tsv"))
    needs.push_back({row.at(0), row.at(1), row.at(2)});
  return needs;
}

/// Whether the specifier rules out that minor version and all later ones. An installer takes the newest.
bool stays_before(const std::string& specifier, const std::string& minor) {
  return std::ranges::any_of(split(specifier, ','), [&](const std::string& clause) {
    if (!starts_with_any(clause, {"<", "==", "~="}) || allows_torch(clause, minor + ".0")) return false;
    // Such a clause may also pin a later release.
    return clause.starts_with('<') ||
           version_less(minor_version(clause.substr(clause.find_first_not_of("=~ "))), minor);
  });
}

}  // namespace

TorchNeeds needs_of_torch(const std::string& version) {
  TorchNeeds needs;
  for (const auto& [before, kind, value] : all_needs()) {
    if (!version_less(minor_version(version), before)) continue;
    if (kind == "run") needs.to_run.push_back(value);
    if (kind == "build") needs.to_build.push_back(value);
    if (kind == "compiler" && needs.compiler.empty()) needs.compiler = value;
  }
  return needs;
}

std::string requirement_for_module(const std::string& module) {
  for (const Strings& row : read_table(fix_tables(), "undeclared_modules.tsv")) {
    if (row.at(0) == module) return row.at(1);
  }
  return {};
}

std::string advice_for_module(const std::string& module) {
  const std::string requirement = requirement_for_module(module);
  if (requirement.empty()) return "Install the package that has it.";
  // The newest release of a package that is built on torch could replace the installed torch.
  if (requirement.starts_with("torch"))
    return fmt::format("Install {0}; `matrix find {0} --from ENVIRONMENT` names the release that fits.",
                       requirement);
  return fmt::format("Install the package that has it: {}", Installer().command({{requirement}}));
}

Strings with_limits(Strings requirements, const Strings& limits) {
  for (const std::string& limit : limits) std::ranges::replace(requirements, required_name(limit), limit);
  return requirements;
}

Install install_of_torch(const std::string& specifier) {
  Install install{{"torch" + specifier}};
  for (const auto& [before, kind, value] : all_needs()) {
    if (kind == "run" && stays_before(specifier, before)) install.requirements.push_back(value);
  }
  return install;
}

}  // namespace matrix
