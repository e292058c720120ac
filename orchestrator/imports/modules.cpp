// The part of the Interpreter that finds and imports modules.

#include <fmt/format.h>

#include <algorithm>

#include "imports/interpreter.hpp"
#include "text/embedded.hpp"

namespace matrix {
const EmbeddedFiles& import_tables();
}  // namespace matrix

namespace matrix::imports {
namespace {

using Form = ModuleFile::Form;

std::string_view top_of(std::string_view module) { return module.substr(0, module.find('.')); }

bool is_standard(std::string_view name) {
  static const std::set<std::string, std::less<>> names = [] {
    std::set<std::string, std::less<>> all;
    for (const std::string& line : lines(import_tables().at("standard_modules.txt"))) {
      for (const std::string& word : line.starts_with('#') ? Strings() : split(line, ' ')) all.insert(word);
    }
    return all;
  }();
  return names.contains(name);
}

/// Whether every Python has this module, so that importing it cannot fail.
bool is_always_there(std::string_view module) {
  static const std::set<std::string_view> names{"__future__",
                                                "abc",
                                                "collections",
                                                "contextlib",
                                                "copy",
                                                "dataclasses",
                                                "enum",
                                                "functools",
                                                "glob",
                                                "importlib",
                                                "importlib.metadata",
                                                "importlib.util",
                                                "inspect",
                                                "itertools",
                                                "json",
                                                "logging",
                                                "math",
                                                "operator",
                                                "os",
                                                "os.path",
                                                "pathlib",
                                                "pkgutil",
                                                "platform",
                                                "re",
                                                "sys",
                                                "types",
                                                "typing",
                                                "warnings"};
  return names.contains(module);
}

}  // namespace

std::pair<const Distribution*, ModuleFile> Interpreter::find_module(std::string_view name) const {
  std::pair<const Distribution*, ModuleFile> best;
  if (const auto found = providers_.find(top_of(name)); found != providers_.end()) {
    for (const Distribution* package : found->second) {
      std::optional<ModuleFile> file = package->files->find(name);
      if (file && (best.first == nullptr || (best.second.form == Form::folder && file->form != Form::folder)))
        best = {package, std::move(*file)};
    }
  }
  if (best.first != nullptr && best.second.form != Form::folder) return best;
  for (const Distribution& package : set_.packages) {
    if (package.recorded && package.recorded(name) != nullptr) return {&package, {Form::package, {}}};
  }
  return best;
}

bool Interpreter::has_submodule(const Module& module, std::string_view name) const {
  return module.file.form != Form::source &&
         find_module(fmt::format("{}.{}", module.name, name)).first != nullptr;
}

bool Interpreter::is_absent(std::string_view name) const {
  const std::string_view top = top_of(name);
  // A new environment may have setuptools' modules, unless the set has a setuptools of its own.
  const bool may_be_there =
      is_standard(top) && (top != "pkg_resources" || find_package("setuptools") == nullptr);
  return set_.complete && !path_changed_ && !may_be_there && !top.starts_with('_') &&
         !contains(set_.maybe_present, top) && !assumptions_.present.contains(top) &&
         !modules_.contains(top) && find_module(top).first == nullptr;
}

Module* Interpreter::loaded(std::string_view name) const {
  const auto found = loaded_.find(name);
  return found == loaded_.end() ? nullptr : found->second;
}

Value Interpreter::import_module(std::string_view name) {
  if (!alive_) return {};
  const std::size_t dot = name.rfind('.');
  const std::string_view parent = dot == std::string_view::npos ? "" : name.substr(0, dot);
  if (!modules_.contains(name) && !parent.empty()) {
    const Value outer = import_module(parent);
    if (!alive_) return {};
    if (outer.type == Type::library) {
      if (!is_always_there(name) && !name.starts_with("packaging.")) unknown(import_risk);
      return Value::library(heap_.keep(fmt::format("{}{}", outer.text, name.substr(dot))));
    }
  }
  if (!modules_.contains(name)) return import_new(name, parent);
  const Module* module = loaded(name);
  if (module == nullptr) unknown(import_risk);
  if (module != nullptr && !module->running) resume({module->errors, module->risk, true});
  return modules_[name];
}

Value Interpreter::import_new(std::string_view name, std::string_view parent) {
  const auto [owner, file] = find_module(name);
  if (parent.empty()) {
    // Versions are compared with these two packages, whose work is known.
    if (owner != nullptr && name == "packaging") return Value::library("packaging");
    if (owner != nullptr && name == "importlib_metadata") return Value::library("importlib.metadata");
    if (owner != nullptr && (!is_standard(name) || owner->is_users_code)) return load(name, *owner, file);
    if (is_absent(name))
      return raise_missing("ModuleNotFoundError", ImportFault::Kind::absent_package, std::string(name),
                           nullptr);
    if (!is_standard(name) && name != "packaging") return unknown(any_risk);
    unknown(is_always_there(name) ? no_risk : import_risk);
    return Value::library(heap_.keep(std::string(name)));
  }
  const Module* outer = loaded(parent);
  if (outer == nullptr) return unknown(any_risk);
  if (owner != nullptr && outer->file.form != Form::source) return load(name, *owner, file);
  const ModuleNames* names = names_of(*outer);
  const Value path = outer->get("__path__");
  const bool has_other_path = outer->syntax != nullptr && path.type != Type::unbound &&
                              (path.type != Type::list || path.text != "unchanged" || path.object->open ||
                               path.object->slots.size() != 1);
  // `torch` itself makes a few modules, but none that a release has had as a file. Its subpackages do, to
  // keep old names alive. Where torch was not imported, a name that it binds may be such a module.
  const bool is_made =
      names != nullptr &&
      (names->compiled || (names->makes_modules &&
                           (parent != "torch" || !set_.some_torch_has(std::string(name)) ||
                            (!names->imported && names->names.contains(name.substr(parent.size() + 1))))));
  const bool is_shared = outer->file.form == Form::folder && !set_.complete;
  // Code that was not followed may have set the package's `__path__`.
  if (outer->makes_modules || outer->escaped || outer->file.form == Form::compiled ||
      outer->owner->is_source || has_other_path || is_made || is_shared)
    return unknown(any_risk);
  if (outer->file.form == Form::folder)
    return raise_missing("ModuleNotFoundError", ImportFault::Kind::absent_package, std::string(name),
                         nullptr);
  return missing(*outer, name.substr(parent.size() + 1), ImportFault::Kind::missing_module);
}

Value Interpreter::load(std::string_view name, const Distribution& owner, const ModuleFile& file) {
  Module& module = heap_.make<Module>();
  module.name = heap_.keep(std::string(name));
  const std::size_t dot = name.rfind('.');
  const std::string_view parent =
      dot == std::string_view::npos || name == file.path ? "" : module.name.substr(0, dot);
  module.package = file.form == Form::package ? module.name : parent;
  module.owner = &owner;
  module.file = file;
  module.is_scope = true;
  const Module* outer = loaded(parent);
  module.makes_modules = outer != nullptr && outer->makes_modules;
  modules_[module.name] = {.type = Type::module, .object = &module};
  loaded_[module.name] = &module;
  if (is_followed(owner) && file.path.ends_with(".py")) {
    module.syntax = &owner.files->syntax(file.path);
    execute(module);
  } else if (file.form != Form::folder && name != "torch") {
    const ModuleNames* names = owner.recorded ? owner.recorded(name) : nullptr;
    const bool is_known = names != nullptr && names->imported && set_.platform.system == System::gnu_linux;
    module.risk = is_known ? no_risk : any_risk;
    risk_ |= module.risk;
  }
  // From here on, a change to the module is certain only if the code that makes it is.
  module.born = 0;
  if (!alive_) {
    modules_.erase(module.name);
    loaded_.erase(module.name);
    return {};
  }
  const Value value = modules_[module.name];
  const Value holder = outer == nullptr ? Value() : modules_[parent];
  if (holder.object != nullptr &&
      (holder.type == Type::instance || outer->syntax != nullptr || outer->file.form == Form::folder)) {
    // The module is not run again when a certain path imports it, so this binding must not be undone.
    const std::size_t born = std::exchange(holder.object->born, std::numeric_limits<std::size_t>::max());
    const std::string_view own = module.name.substr(dot + 1);
    const Value before = holder.object->get(own);
    heap_.bind(*holder.object, own,
               before.type == Type::unbound || heap_.branches() == frame_->branches
                   ? value
                   : heap_.merge(before, value));
    holder.object->born = born;
  }
  return value;
}

void Interpreter::execute(Module& module) {
  const Syntax& syntax = *module.syntax;
  module.is_scope = true;
  if (!syntax.error.empty() || depth_ > 1000) {
    append_once(not_followed,
                fmt::format("{}: {}", module.file.path,
                            syntax.error.empty() ? "its import is nested too deeply" : syntax.error));
    module.open = module.makes_modules = true;
    risk_ |= module.risk = any_risk;
    return;
  }
  const std::string path = fmt::format("{}{}", site_folder, module.file.path);
  heap_.bind(module, "__name__", Value::string(module.name));
  heap_.bind(module, "__package__", Value::string(module.package));
  heap_.bind(module, "__file__", heap_.string(path));
  if (module.file.form == Form::package)
    heap_.bind(module, "__path__",
               heap_.container(Type::list, {heap_.string(path.substr(0, path.rfind('/')))}, "unchanged"));
  for (const std::string_view name : syntax.effects.rebound) heap_.bind(module, name, {.maybe = true});

  constexpr std::uint64_t steps_per_module = 1'000'000;
  const std::uint64_t outer_share = module_limit_ - std::min(module_limit_, heap_.steps);
  module_limit_ = heap_.steps + steps_per_module;
  Frame frame{.module = &module,
              .scope = &module,
              .caller = frame_,
              .tries = frame_ == nullptr ? 0 : frame_->tries,
              .branches = heap_.branches()};
  frame_ = &frame;
  module.running = true;
  Outcome outcome = attempt([&] { run_block(syntax.root); });
  module.running = false;
  frame_ = frame.caller;
  module_limit_ = heap_.steps + outer_share;
  if (outcome.completes) {
    // Of what may be raised, only the faults are worth passing on to each importer.
    constexpr std::size_t most_errors = 40;
    std::set<const ImportFault*> seen;
    std::erase_if(outcome.errors, [&](const Error& error) {
      outcome.risk = any_risk;
      return error.fault == nullptr || error.fault->kind == ImportFault::Kind::absent_package ||
             seen.size() >= most_errors || !seen.insert(error.fault).second;
    });
    std::tie(module.errors, module.risk) = std::pair(outcome.errors, outcome.risk);
  }
  resume(outcome);
}

void Interpreter::register_module(const Value& name, const Value& value) {
  if (!name.is_string()) {
    // The name is most likely one of the running package's.
    for (const Frame* frame = frame_; frame != nullptr; frame = frame->caller) {
      for (const auto& [key, module] : loaded_)
        module->makes_modules |= top_of(key) == top_of(frame->module->name);
      if (frame->function == nullptr) break;
    }
    return;
  }
  const bool is_certain = heap_.branches() == frame_->branches;
  Module* original = loaded(name.text);
  if (!is_certain && value.type != Type::module) heap_.escape(value);
  modules_[name.text] = is_certain ? value : Value();
  if (original == nullptr || value.object == original) return;
  if (is_certain && value.type == Type::instance) {
    replaced_[value.object] = original;
  } else {
    original->makes_modules = true;
  }
}

void Interpreter::run_import(const Node& statement) {
  const std::string_view name = statement.text;
  const Value module = import_module(name);
  if (!statement[0].is_present()) {
    Value top = module;
    if (alive_ && top_of(name) != name) attempt([&] { top = import_module(top_of(name)); });
    return assign_name(top_of(name), top);
  }
  // `import a.b as c` takes the attribute, which may be a function that hides the submodule.
  const std::size_t dot = name.rfind('.');
  Module* parent = dot == std::string_view::npos ? nullptr : loaded(name.substr(0, dot));
  Value value = module;
  if (parent != nullptr && alive_ &&
      (parent->syntax == nullptr || parent->index.contains(name.substr(dot + 1))))
    attempt([&] { value = module_attribute(*parent, name.substr(dot + 1)); });
  assign_name(statement[0].text, value);
}

void Interpreter::run_import_from(const Node& statement) {
  const std::string_view module = statement.text.starts_with('.')
                                      ? heap_.keep(absolute_name(statement.text, frame_->module->package))
                                      : statement.text;
  const Value owner = module.empty() ? unknown(any_risk) : import_module(module);
  for (const Node& name : statement.children()) {
    if (!alive_) return;
    if (module == "__future__" && name.text == "annotations") frame_->module->postpones_annotations = true;
    frame_->line = statement.line;
    if (name.text == "*") return import_star(owner, module);
    assign_name(name[0].is_present() ? name[0].text : name.text, import_name(owner, module, name.text));
  }
}

Value Interpreter::import_name(const Value& owner, std::string_view module, std::string_view name) {
  if (owner.type == Type::library) {
    const Value value = library_attribute(owner, name);
    if (value.type == Type::library && !is_always_there(value.text) && !module.starts_with("packaging") &&
        !standard_library().contains(value.text))
      unknown(import_risk);
    return value;
  }
  const Module* real = loaded(module);
  if (real != nullptr && real->syntax != nullptr && owner.object == real &&
      real->get(name).type != Type::unbound && !real->get(name).maybe)
    return attribute(owner, name);
  const std::string_view path = heap_.keep(fmt::format("{}.{}", module, name));
  const bool is_submodule = modules_.contains(path) || (real != nullptr && has_submodule(*real, name));
  const bool is_plain = real != nullptr && owner.object == real && !real->index.contains("__getattr__") &&
                        (real->syntax != nullptr || real->file.form == Form::folder);
  if (is_submodule && is_plain && !real->index.contains(name)) return import_module(path);
  if (real != nullptr && real->file.form == Form::folder && !is_submodule) return import_module(path);

  Value value;
  Outcome outcome = attempt([&] { value = attribute(owner, name); });
  if (is_submodule && !value.is_known() && outcome.completes && real != nullptr && real->syntax != nullptr)
    speculate([&] { import_module(path); });
  if (ended_in(outcome, "AttributeError")) {
    const bool may_be_made =
        real == nullptr || real->makes_modules ||
        (real->owner->is_source && real->file.form == Form::package && real->owner == frame_->module->owner);
    if (is_submodule || may_be_made) return is_submodule ? import_module(path) : unknown(any_risk);
  }
  // Python turns the AttributeError into an ImportError.
  for (Error& error : outcome.errors) {
    if (is_subclass(error.type, Value::library("AttributeError")) == true)
      error.type = Value::library("ImportError");
  }
  if (outcome.risk != no_risk) outcome.risk |= import_risk;
  resume(outcome);
  return value;
}

void Interpreter::import_star(const Value& owner, std::string_view module) {
  Object& scope = *frame_->scope;
  const Module* source = owner.type == Type::module ? static_cast<const Module*>(owner.object) : nullptr;
  if (const ModuleNames* names = source == nullptr ? nullptr : names_of(*source)) {
    for (const auto& [name, entry] : names->names) {
      if (!name.starts_with("__")) assign_name(name, {.maybe = true});
    }
    scope.open =
        scope.open || names->open || !names->star_imports.empty() || names->names.contains("__all__");
    return;
  }
  if (source == nullptr || source->syntax == nullptr) {
    if (owner.type == Type::library) scope.open = true;
    if (owner.type != Type::library) heap_.escape({.type = Type::module, .object = &scope});
    unknown(any_risk);
    return;
  }
  const Value listed = source->get("__all__");
  const bool is_list = listed.is_sequence() && !listed.maybe && !listed.object->open;
  const Values items = is_list ? heap_.items_of(listed) : Values();
  for (const Value& item : items) {
    const auto take = [&] { assign_name(item.text, import_name(owner, module, item.text)); };
    if (alive_ && item.is_string()) item.maybe ? static_cast<void>(speculate(take)) : take();
  }
  if (is_list && std::ranges::all_of(items, &Value::is_string)) return;
  scope.open = scope.open || source->open || source->running || listed.type != Type::unbound;
  for (std::size_t slot = 0, count = source->slots.size(); slot < count; ++slot) {
    const std::string_view name = source->keys[slot].text;
    Value value = source->slots[slot];
    value.maybe = value.maybe || listed.type != Type::unbound;
    if (value.type != Type::unbound && !name.starts_with('_')) assign_name(name, value);
  }
}

}  // namespace matrix::imports
