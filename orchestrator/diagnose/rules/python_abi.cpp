#include "abi/library_names.hpp"
#include "diagnose/rules/rules.hpp"

namespace matrix::rules {

Finding python_abi(const Situation& situation) {
  const Evidence& evidence = situation.evidence;
  Strings facts = lines_with(situation.probe_output, {"Python version mismatch: module was compiled for"});
  std::string built_for;
  for (const BinaryLinkage* binary : situation.blocking) {
    const std::string path = short_path(binary->path, evidence);
    if (const std::string version = other_python(*binary, evidence.python); !version.empty()) {
      built_for = version;
      facts.push_back(fmt::format("{} is named for Python {}", path, version));
    }
    for (const std::string& library : binary->missing_libraries) {
      if (library.starts_with("libpython") && !is_library_of_python(library, evidence.python.version))
        facts.push_back(fmt::format("{} needs {}", path, library));
    }
  }
  const std::vector<NeededSymbol> symbols =
      missing_symbols(situation, [](const MissingSymbol& symbol) { return symbol.owner == Owner::python; });
  if (!symbols.empty()) append(facts, list_symbols(situation, symbols));
  if (facts.empty()) return {};
  return Cause{
      .id = CauseId::python_abi,
      .summary =
          fmt::format("It was built for {}, and this is Python {}.",
                      built_for.empty() ? "another Python" : "Python " + built_for, evidence.python.version),
      .evidence = facts,
      .fix = fmt::format("Install its wheel for Python {}, or rebuild it with that Python from a clean tree.",
                         evidence.python.version)};
}

Finding warn_of_gil(const Situation& situation) {
  const Evidence& evidence = situation.evidence;
  const auto own = std::ranges::find_first_of(evidence.gil_enablers, evidence.binaries);
  if (own == evidence.gil_enablers.end()) return {};
  return Cause{
      .id = CauseId::python_abi,
      .summary = "Importing it turns the GIL back on, for the whole process.",
      .evidence = {short_path(*own, evidence) + " does not declare that it can run without the GIL"},
      .fix = "Once it is safe for that, declare Py_MOD_GIL_NOT_USED; with pybind11, py::mod_gil_not_used()."};
}

}  // namespace matrix::rules
