#include "imports/module_names.hpp"

#include <algorithm>
#include <utility>

namespace matrix::imports {
namespace {

class NameFinder {
 public:
  NameFinder(ModuleNames& found, std::string_view package) : found_(found), package_(package) {}

  void statement(const Node& node, bool certain) {
    switch (node.kind) {
      case Kind::function:
      case Kind::class_def:
        return bind(node.text, certain);
      case Kind::import:
        return bind(node[0].is_present() ? node[0].text : node.text.substr(0, node.text.find('.')), certain);
      case Kind::import_from:
        return import_from(node, certain);
      case Kind::assign:
        for (const Node& one : node.children().subspan(1)) target(one, certain);
        break;
      case Kind::annotated:
        if (node[2].is_present()) target(node[0], certain);
        break;
      case Kind::with:
        target(node[1], false);
        break;
      case Kind::for_loop:
      case Kind::walrus:
        target(node[0], false);
        break;
      case Kind::deletion:
        return unbind(node[0]);
      default:
        break;
    }
    for (const Node& child : node.children()) statement(child, certain && node.kind == Kind::block);
  }

  /// Looks in the whole file, functions included, for ways to bind names that the source does not spell out.
  void find_indirection(const Node& node, bool in_function) {
    if (node.kind == Kind::call && node[0].kind == Kind::name) {
      const std::string_view callee = node[0].text;
      const bool gives_scope = node.count == 1 && (callee == "locals" || callee == "vars") && !in_function;
      found_.open |= gives_scope || callee == "globals" || (callee == "exec" && !in_function);
    }
    // A call that is given `__name__` may fill the module, as Enum._convert_ does. Loggers only keep the
    // name.
    if (node.kind == Kind::call && !contains(lower(std::string(last_name(node[0]))), "log") && !in_function)
      found_.open |= std::ranges::any_of(node.children().subspan(1), is_own_name);
    if (node.kind == Kind::subscript && last_name(node[0]) == "modules") found_.open |= is_own_name(node[1]);
    if (node.kind == Kind::assign)
      found_.makes_modules |= std::ranges::any_of(node.children().subspan(1), is_module_entry);
    if (node.kind == Kind::attribute) {
      found_.makes_modules |=
          node.text == "meta_path" || last_name(node[0]) == "__path__" ||
          (last_name(node[0]) == "modules" && (node.text == "update" || node.text == "setdefault"));
    }
    for (const Node& child : node.children())
      find_indirection(child, in_function || node.kind == Kind::function);
  }

 private:
  static bool is_own_name(const Node& node) { return node.kind == Kind::name && node.text == "__name__"; }
  static bool is_module_entry(const Node& node) {
    return node.kind == Kind::subscript && last_name(node[0]) == "modules";
  }

  void bind(std::string_view name, bool certain, bool is_submodule = false) {
    const auto [entry, is_new] = found_.names.try_emplace(std::string(name));
    entry->second.certain |= certain;
    if (is_submodule && is_new) entry->second.module.emplace();
    if (!is_submodule) entry->second.module.reset();
  }

  void target(const Node& node, bool certain) {
    if (node.kind == Kind::name) return bind(node.text, certain);
    if (node.kind == Kind::attribute || node.kind == Kind::subscript) return;
    for (const Node& child : node.children()) target(child, certain);
  }

  void unbind(const Node& node) {
    if (node.kind == Kind::name) found_.names[std::string(node.text)].certain = false;
    if (node.kind != Kind::tuple) return;
    for (const Node& child : node.children()) unbind(child);
  }

  void import_from(const Node& node, bool certain) {
    for (const Node& name : node.children()) {
      if (name.text == "*") {
        append_once(found_.star_imports, absolute_name(node.text, package_));
      } else {
        bind(name[0].is_present() ? name[0].text : name.text, certain,
             !name[0].is_present() && absolute_name(node.text, package_) == package_);
      }
    }
  }

  ModuleNames& found_;
  std::string_view package_;
};

}  // namespace

ModuleNames ModuleNames::of_source(const Syntax& syntax, std::string_view module, std::string_view package) {
  ModuleNames found;
  NameFinder finder(found, package);
  finder.statement(syntax.root, true);
  finder.find_indirection(syntax.root, false);
  for (const std::string_view name : syntax.effects.rebound) found.names.emplace(name, Name());
  found.makes_modules |= found.names.contains("__path__") || !syntax.error.empty();
  found.open |= found.names.contains("__getattr__") || found.makes_modules;
  // A module may import itself, and set names there.
  found.open |= syntax.effects.assigned.contains(std::string(module.substr(module.rfind('.') + 1)) + ".*");
  return found;
}

void ModuleNames::add(std::string_view entry) {
  if (entry.empty()) return;
  switch (entry.front()) {
    case '*':
      open = true;
      return;
    case '/':
      makes_modules = true;
      return;
    case '!':
      compiled = true;
      return;
    case '+':
      imported = true;
      return;
    case '@':
      version = entry.substr(1);
      return;
    case '<':
      star_imports.emplace_back(entry.substr(1));
      return;
    case '?':
      names.emplace(entry.substr(1), Name());
      return;
    default:
      break;
  }
  const std::size_t equals = entry.find('=');
  Name& name = names[std::string(entry.substr(0, equals))];
  name.certain = true;
  if (equals != std::string_view::npos) name.module = entry.substr(equals + 1);
}

Strings ModuleNames::entries() const {
  Strings all{""};
  for (const auto& [flag, mark] :
       {std::pair(open, "*"), {makes_modules, "/"}, {compiled, "!"}, {imported, "+"}}) {
    if (flag) all.emplace_back(mark);
  }
  if (!version.empty()) all.push_back('@' + version);
  for (const std::string& module : star_imports) all.push_back('<' + module);
  for (const auto& [text, name] : names)
    all.push_back(!name.certain ? '?' + text : name.module ? text + '=' + *name.module : text);
  std::ranges::sort(all);
  return all;
}

std::string absolute_name(std::string_view relative, std::string_view package) {
  const std::size_t dots = std::min(relative.find_first_not_of('.'), relative.size());
  if (dots == 0) return std::string(relative);
  for (std::size_t up = 1; up < dots; ++up) {
    const std::size_t last = package.rfind('.');
    package = last == std::string_view::npos ? std::string_view() : package.substr(0, last);
  }
  if (package.empty() || dots == relative.size()) return std::string(package);
  return std::string(package) + '.' + std::string(relative.substr(dots));
}

}  // namespace matrix::imports
