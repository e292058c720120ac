#include "diagnose/rules/rules.hpp"
#include "fixes/torch_needs.hpp"

namespace matrix::rules {
namespace {

/// The top-level module that an error's line says is absent. A missing part of a package is another fault.
std::string absent_module(const std::string& line) {
  // torch's builder of extensions looks for ninja by itself.
  if (contains(line, "Ninja is required to load C++ extensions")) return "ninja";
  constexpr std::string_view phrase = "No module named '";
  const std::size_t at = line.find(phrase);
  if (at == std::string::npos) return {};
  const std::size_t start = at + phrase.size();
  const std::string name = line.substr(start, line.find('\'', start) - start);
  return contains(name, ".") ? "" : name;
}

/// The absent modules, if nothing else made the probe fail.
Strings absent_modules(const ProbeEvidence& probe) {
  if (!probe.raised) return {};
  // A command's message has a line for each error. A package may wrap the error in one of its own.
  const bool is_command = probe.kind == ProbeKind::command;
  const bool is_wrapped = !is_command && probe.raised->type == "ImportError" && probe.raised->deliberate;
  Strings names;
  for (const std::string& line : lines(is_wrapped ? probe.raised->traceback : probe.raised->message)) {
    if (const std::string name = absent_module(line); !name.empty()) {
      append_once(names, name);
    } else if (is_command) {
      return {};
    }
  }
  return names;
}

}  // namespace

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
