#include "diagnose/judge.hpp"
#include "diagnose/rules/rules.hpp"

namespace matrix::rules {
namespace {

std::string place_of_copy(const std::string& path, const PythonFacts& python) {
  if (is_inside(path, python.user_site)) return "the user site";
  if (is_inside(path, python.site_packages)) return "the environment";
  return is_inside(path, python.base_prefix) ? "the base installation" : "PYTHONPATH or a .pth file";
}

std::string removal(const std::string& path, const PythonFacts& python) {
  if (is_inside(path, python.user_site)) {
    return fmt::format("Remove {} (pip uninstall takes that copy first), or set PYTHONNOUSERSITE=1.", path);
  }
  return fmt::format("Remove {}, or take its folder off Python's path.", path);
}

std::string describe(const InstalledCopy& copy, const PythonFacts& python) {
  return fmt::format("{}{}, from {}", copy.path,
                     copy.versions.empty() ? "" : " (" + listed(copy.versions) + ")",
                     place_of_copy(copy.path, python));
}

}  // namespace

Finding shadowed_install(const Situation& situation) {
  const Evidence& evidence = situation.evidence;
  const auto shadow = find_shadow(evidence);
  if (!shadow) return {};
  return Cause{.id = CauseId::shadowed_install,
               .summary = fmt::format("Another copy of {} was imported in place of the one under test.",
                                      shadow->package),
               .evidence = {"Imported: " + describe({.path = shadow->imported}, evidence.python),
                            "Hidden: " + shadow->hidden},
               .fix = removal(shadow->imported, evidence.python)};
}

Finding shadowed_copies(const std::vector<InstalledCopy>& copies, const PythonFacts& python) {
  const InstalledCopy& winner = copies.front();
  if (copies.size() > 1) {
    Cause cause{
        .id = CauseId::shadowed_install,
        .summary = fmt::format("{} is installed in {} places, and the copy from {} hides the rest.",
                               winner.name, copies.size(), place_of_copy(winner.path, python)),
        .evidence = {"Imported: " + describe(winner, python)},
        .fix = removal(is_inside(winner.path, python.site_packages) ? copies[1].path : winner.path, python)};
    for (std::size_t i = 1; i < copies.size(); ++i)
      cause.evidence.push_back("Hidden: " + describe(copies[i], python));
    return cause;
  }
  if (winner.versions.size() < 2) return {};
  return Cause{.id = CauseId::shadowed_install,
               .summary = fmt::format("{} were installed over one another, so {} may hold files of each.",
                                      listed(winner.versions), winner.name),
               .evidence = {describe(winner, python)},
               .fix = "Uninstall all of them, remove what is left of the folder, and install one again."};
}

Finding warn_of_shared_paths(const Situation& situation) {
  Finding warning;
  for (const Clash& clash : situation.evidence.clashes) {
    if (clash.kind != Clash::Kind::shared_path || !clash.library.empty()) continue;
    const std::string pair = fmt::format("{} and {} both install", clash.package, clash.other);
    if (!warning) {
      warning = {.id = CauseId::shadowed_install,
                 .summary = fmt::format("{} {}, so the later one replaces files of the other's.", pair,
                                        listed(clash.items, 1)),
                 .fix = "Keep only one of the two."};
    }
    warning->evidence.push_back(fmt::format("{} {}", pair, listed(clash.items, 3)));
  }
  return warning;
}

}  // namespace matrix::rules
