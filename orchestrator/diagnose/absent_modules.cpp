#include "diagnose/absent_modules.hpp"

namespace matrix {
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

}  // namespace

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

}  // namespace matrix
