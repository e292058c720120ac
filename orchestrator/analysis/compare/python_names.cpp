#include <fmt/format.h>

#include <set>

#include "analysis/compare/differences.hpp"
#include "imports/follow.hpp"
#include "system/parser/python_parser.hpp"

namespace matrix {
namespace {

/// The imports that work in one module of the first build, and that the later build's names do not vouch for.
Strings doubtful_imports(const std::string& module, const imports::ModuleNames& before,
                         const imports::ModuleNames* after) {
  if (after == nullptr) return {"import " + module};
  Strings statements;
  for (const auto& [name, entry] : before.names) {
    if (entry.certain && !name.starts_with("__") && !after->names.contains(name))
      statements.push_back(fmt::format("from {} import {}", module, name));
  }
  return statements;
}

/// The package below `torch` that a name lies in, such as "torch.nn".
std::string python_group(const std::string& name) {
  const std::size_t dot = name.find('.', name.find('.') + 1);
  return name.substr(0, dot == std::string::npos ? name.find('.') : dot);
}

}  // namespace

Differences compare_python(const imports::Distribution& first, const Strings& modules,
                           const imports::Distribution& later, const Platform& platform) {
  const imports::ImportSet set{
      .packages = {later}, .platform = platform, .some_torch_has = [](const std::string&) { return true; }};
  std::set<std::string> gone;
  for (const std::string& module : modules) {
    const imports::ModuleNames* before =
        (module + '.').starts_with("torch.") ? first.recorded(module) : nullptr;
    if (before == nullptr) continue;
    std::vector<imports::Statement> statements;
    for (const std::string& text : doubtful_imports(module, *before, later.recorded(module))) {
      // A file may have a name that no import statement can spell.
      if (auto syntax = parse_python(text); syntax->error.empty())
        statements.push_back({text, std::move(syntax)});
    }
    if (statements.empty()) continue;
    for (const ImportFault& fault : imports::follow_statements(set, statements).faults) {
      if (fault.reach == ImportFault::Reach::certain) gone.insert(fault.name);
    }
  }
  Differences found;
  for (const bool is_private : {false, true}) {
    GroupedDetails details;
    for (const std::string& name : gone) {
      if (contains(name, "._") == is_private) details.emplace_back(python_group(name), name);
    }
    if (details.empty()) continue;
    std::string summary = fmt::format(
        "It lacks {}.", counted(details.size(), is_private ? "private Python name" : "public Python name"));
    found.push_back(grouped_difference(CauseId::python_api, std::move(summary), std::move(details), true));
  }
  return found;
}

}  // namespace matrix
