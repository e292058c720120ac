#include "abi/library_names.hpp"
#include "diagnose/rules/rules.hpp"

namespace matrix::rules {

Finding python_abi(const Situation& situation) {
  const Evidence& evidence = situation.evidence;
  Strings facts = lines_with(situation.said, {"Python version mismatch: module was compiled for"});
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
  const std::vector<Wanted> symbols =
      missing_symbols(situation, [](const MissingSymbol& symbol) { return symbol.owner == Owner::python; });
  if (!symbols.empty()) append(facts, list_symbols(situation, symbols));
  if (facts.empty()) return {};
  return Cause{
      .id = "python-abi",
      .summary =
          fmt::format("It was built for {}, and this is Python {}.",
                      built_for.empty() ? "another Python" : "Python " + built_for, evidence.python.version),
      .evidence = facts,
      .fix = fmt::format("Install its wheel for Python {}, or rebuild it with that Python from a clean tree.",
                         evidence.python.version)};
}

}  // namespace matrix::rules
