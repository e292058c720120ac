#include "diagnose/absent_modules.hpp"
#include "diagnose/rules/rules.hpp"
#include "fixes/torch_needs.hpp"

namespace matrix::rules {

Finding missing_module(const Situation& situation) {
  const Evidence& evidence = situation.evidence;
  for (const ProbeEvidence* probe : situation.failed_probes) {
    Strings names = absent_modules(*probe);
    // A module of the package that Python does not find is for another Python, or was never loaded.
    std::erase_if(names, [&](const std::string& name) {
      return name == "torch" || std::ranges::any_of(evidence.binaries, [&](const std::string& path) {
               return file_name(path).starts_with(name + '.');
             });
    });
    if (names.empty()) continue;
    const bool is_probed = evidence.depth == Depth::probed;
    Cause cause{.id = CauseId::missing_module,
                .summary = fmt::format("It needs {}, which {} not installed.", listed(names),
                                       names.size() == 1 ? "is" : "are"),
                .evidence = {fmt::format("The probe {}: {}", probe->name, first_line(probe->actual))},
                .fix = is_probed ? "Add the package that has it to the recipe's `requires`."
                                 : advice_for_module(names.front())};
    if (evidence.build) cause.fix += " If the module is the project's own, its build left it out.";
    if (probe->raised && !probe->raised->file.empty())
      cause.evidence.push_back("It is asked for in " + short_path(probe->raised->file, evidence));
    return cause;
  }
  return {};
}

}  // namespace matrix::rules
