#include "analysis/search/conda_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/json.hpp"
#include "services/tools/conda.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

/// A package's address is its channel, a platform and its file.
std::string channel_of(const fs::path& record) {
  const std::string url = from_json_text<Package>(read_file(record)).url.anonymous();
  return url.substr(0, url.rfind('/', url.rfind('/') - 1));
}

std::optional<CondaTorch> conda_torch(const fs::path& prefix) {
  std::error_code ignored;
  std::vector<fs::path> records(fs::directory_iterator(prefix / "conda-meta", ignored), {});
  std::erase_if(records, [](const fs::path& one) { return one.extension() != ".json"; });
  std::ranges::sort(records);
  const auto own = std::ranges::find_if(records, [](const fs::path& one) {
    const Strings parts = split(one.stem().string(), '-');
    return parts.size() == 3 && parts.front() == "pytorch";
  });
  if (own == records.end()) return std::nullopt;
  CondaTorch torch{replace_all(own->stem(), "-", "="), {channel_of(*own)}};
  for (const fs::path& record : records) append_once(torch.channels, channel_of(record));
  if (torch.channels.size() == 1 && torch.channels.front().ends_with("/conda-forge")) torch.channels.clear();
  return torch;
}

/// The specs of the releases of these packages that conda would install beside the torch; empty if it has
/// none.
Strings solved(const CheckServices& services, const CondaTorch& torch, const std::string& python,
               const Strings& names) {
  Strings specs{"python=" + python, torch.spec};
  append(specs, names);
  try {
    const Packages& packages = services.resolver.conda(specs, torch.channels, true);
    specs.clear();
    for (const std::string& name : names) {
      if (const Package* package = find_package(packages, name))
        specs.push_back(name + "=" + package->version);
    }
    return specs;
  } catch (const InfrastructureError& trouble) {
    services.listener(
        Event::note(fmt::format("note: conda gave no build of {}: {}", names.back(), trouble.what())));
    return {};
  }
}

}  // namespace

CondaPlan mend_with_conda(const CheckServices& services, const CondaEnvironment& environment,
                          std::vector<FailedPackage>& failures, const Installer& pip) {
  CondaPlan plan;
  std::optional<CondaTorch> torch;
  std::vector<const FailedPackage*> mended;
  try {
    torch = environment.torch ? environment.torch : conda_torch(environment.prefix);
    Strings names;
    for (const FailedPackage& failure : failures) {
      if (!torch || !is_matter_of_release(*failure.cause, *failure.evidence) ||
          !may_search(services, {.python = failure.python}))
        continue;
      names.push_back(normal_name(failure.evidence->package));
      if (Strings specs = solved(services, *torch, failure.python, names); specs.size() == names.size()) {
        plan.specs = std::move(specs);
        mended.push_back(&failure);
      } else {
        names.pop_back();
        add_to_fix(*failure.cause,
                   "conda installed this torch, and conda's own build of the package would be the surest");
      }
    }
  } catch (const std::runtime_error& trouble) {
    check_interrupt();
    services.listener(Event::note(
        fmt::format("note: conda's own packages were not looked at for a fix: {}", trouble.what())));
  }
  Strings commands;
  for (const FailedPackage* failure : mended) {
    if (failure->searched) commands.push_back(pip.remove_command(normal_name(failure->evidence->package)));
  }
  if (torch && !mended.empty()) {
    plan.specs.push_back(torch->spec);
    const Installer conda{Installer::Program::conda, environment.prefix,
                          find_conda(services.tools).filename()};
    commands.push_back(conda.command({plan.specs, {.channels = torch->channels}}));
  }
  plan.command = join(commands, " && ");
  for (const FailedPackage* failure : mended) {
    std::vector<Cause*> causes{failure->cause};
    for (Cause& other : failure->other_causes) causes.push_back(&other);
    for (Cause* cause : causes) {
      cause->install = plan.specs;
      cause->command = plan.command;
      cause->fix = "conda installed this torch, so take conda's build of the package too: " + plan.command;
    }
  }
  std::vector<FailedPackage> rest;
  std::ranges::copy_if(failures, std::back_inserter(rest), [&](const FailedPackage& one) {
    return one.searched && std::ranges::count(mended, &one) == 0;
  });
  failures = std::move(rest);
  return plan;
}

}  // namespace matrix
