// The part of the Interpreter that reads and sets attributes.

#include <fmt/format.h>

#include <algorithm>

#include "imports/interpreter.hpp"

namespace matrix::imports {
namespace {

/// The attribute of a plain class or of one of its bases; unbound if there is none.
Value class_member(const Class* type, std::string_view name) {
  while (type != nullptr) {
    if (type->open) return {};
    const Value& held = type->get(name);
    if (held.type != Type::unbound) return held.maybe ? Value() : held;
    type = !type->bases.empty() && type->bases[0].type == Type::class_object
               ? static_cast<const Class*>(type->bases[0].object)
               : nullptr;
  }
  return unbound_value;
}

}  // namespace

Value Interpreter::attribute(const Value& owner, std::string_view name) {
  if (!alive_) return {};
  switch (owner.type) {
    case Type::module: {
      Module& module = *static_cast<Module*>(owner.object);
      const Value value = module_attribute(module, name);
      const bool is_version = name == "__version__" && value.is_string() && module.owner != nullptr;
      return is_version ? value.because(version_reason(*module.owner)) : value;
    }
    case Type::library:
      return library_attribute(owner, name);
    case Type::instance:
    case Type::class_object:
    case Type::method:
      return object_attribute(owner, name);
    case Type::function: {
      const Function& function = *static_cast<const Function*>(owner.object);
      if (function.open || (name != "__name__" && name != "__module__")) return unknown(library_risk);
      return Value::string(name == "__name__" ? function.code->text : function.module->name);
    }
    case Type::unbound:
    case Type::unknown:
      return unknown(any_risk);
    default:
      if (!has_method(owner, name)) return field(owner, name).because(owner.reason);
      return {.type = Type::method, .text = name, .object = heap_.container(Type::tuple, {owner}).object};
  }
}

Value Interpreter::module_attribute(Module& module, std::string_view name) {
  const Value held = module.get(name);
  if (held.type != Type::unbound && !held.maybe) return held;
  if (module.syntax == nullptr) return held.maybe ? unknown(library_risk) : listed_attribute(module, name);
  if (name == "__dict__") return {.type = Type::dict, .object = &module};
  const Value hook = module.get("__getattr__");
  if (hook.type == Type::unbound) {
    if (!held.maybe) return missing(module, name);
    unknown(library_risk);
    return held.present();
  }
  if (!held.maybe && !hook.maybe && !module.open) return ask_hook(hook, name, &module);
  speculate([&] { ask_hook(hook, name, &module); });
  return unknown(any_risk);
}

const ModuleNames* Interpreter::names_of(const Module& module) const {
  if (module.owner == nullptr || module.syntax != nullptr) return nullptr;
  if (module.owner->recorded) return module.owner->recorded(module.name);
  return module.file.path.ends_with(".py") ? &module.owner->files->names(module.file.path) : nullptr;
}

bool Interpreter::may_inherit(const ModuleNames& names, std::string_view name, int depth) {
  return std::ranges::any_of(names.star_imports, [&](const std::string& source) {
    const auto [owner, file] = find_module(source);
    if (owner == nullptr || depth > 3 || (!owner->recorded && !file.path.ends_with(".py"))) return true;
    const ModuleNames& other = owner->recorded ? *owner->recorded(source) : owner->files->names(file.path);
    return other.open || other.compiled || other.names.contains(name) || may_inherit(other, name, depth + 1);
  });
}

Value Interpreter::listed_attribute(Module& module, std::string_view name) {
  const Distribution& owner = *module.owner;
  if (name == "__version__" && !owner.own_version.empty() &&
      (module.name == "torch" || module.name == "torch.version"))
    return {.type = module.name == "torch" ? Type::torch_version : Type::string, .text = owner.own_version};
  if (name == "TYPE_CHECKING") return Value::of(false);
  const std::string path = fmt::format("{}.{}", module.name, name);
  const ModuleNames* names = names_of(module);
  if (names == nullptr && module.file.form != ModuleFile::Form::folder) return unknown(any_risk);
  static const ModuleNames no_names;
  if (names == nullptr) names = &no_names;
  const auto found = names->names.find(name);
  const bool is_listed = found != names->names.end();
  const bool varies = !owner.same_build && (names->compiled || set_.platform.system != System::gnu_linux);
  const bool is_certain = is_listed && found->second.certain && !varies;
  const std::optional<std::string> target = is_listed ? found->second.module : "";
  if (target && find_module(target->empty() ? path : *target).first != nullptr) {
    Value value;
    attempt([&] { value = import_module(heap_.keep(target->empty() ? path : *target)); });
    unknown(is_certain ? no_risk : any_risk);
    return value;
  }
  if (is_listed) return unknown(is_certain ? no_risk : library_risk);
  // torch's C code adds the legacy tensor types, such as torch.cuda.FloatTensor, to modules that have a
  // source.
  if (owner.name == "torch" && !names->imported && name.ends_with("Tensor") && set_.some_torch_has(path))
    return unknown(any_risk);
  if (names->open || (names->compiled && !owner.same_build) || may_inherit(*names, name, 0))
    return unknown(any_risk);
  return missing(module, name);
}

Value Interpreter::missing(const Module& module, std::string_view name, ImportFault::Kind kind) {
  const bool is_name = kind == ImportFault::Kind::missing_name;
  const std::string path = fmt::format("{}.{}", module.name, name);
  const std::string assignment = fmt::format("{}.{}", module.name.substr(module.name.rfind('.') + 1), name);
  const std::string any_assignment = assignment.substr(0, assignment.size() - name.size()) + '*';
  // A binary of the package may call its functions, and so may any code that was not followed.
  const auto assigns = [&](const auto& entry) {
    const Module& other = *entry.second;
    if (other.syntax == nullptr) return false;
    const Effects& effects = other.syntax->effects;
    return effects.assigned.contains(assignment) ||
           (other.owner == module.owner && effects.assigned.contains(any_assignment)) ||
           (&other == &module && effects.binds_globals);
  };
  // A submodule is an attribute once anything has imported it.
  if (is_name && (module.running || module.open || (name.starts_with("__") && name != "__version__") ||
                  assigned_.contains(name) || has_submodule(module, name) || modules_.contains(path) ||
                  std::ranges::any_of(loaded_, assigns)))
    return unknown(any_risk);
  // A device's plug-in has torch itself add a module for the device.
  const bool may_be_added =
      module.name == "torch" &&
      (passed_.contains(name) || std::ranges::any_of(set_.packages, &Distribution::is_plugin));
  if (module.owner == nullptr || (may_be_added && !set_.some_torch_has(path))) return unknown(any_risk);
  return raise_missing(is_name ? "AttributeError" : "ModuleNotFoundError", kind, path, module.owner);
}

Value Interpreter::ask_hook(const Value& hook, std::string_view name, Module* module) {
  Value value;
  Outcome outcome = attempt([&] { value = call(hook, {{Value::string(name)}}); });
  const auto is_plain = [](const Error& error) { return error.fault == nullptr; };
  if (module == nullptr || !ended_in(outcome, "AttributeError") ||
      !std::ranges::all_of(outcome.errors, is_plain)) {
    resume(outcome);
    return value;
  }
  risk_ |= outcome.risk;
  return missing(*module, name);
}

Value Interpreter::bound(const Value& member, const Value& owner) {
  if (member.type != Type::function) return member.type == Type::instance ? unknown(any_risk) : member;
  const Function& function = *static_cast<const Function*>(member.object);
  const bool of_class = owner.type == Type::class_object;
  Value self = owner;
  switch (function.binding) {
    case Function::Binding::to_nothing:
      return member;
    case Function::Binding::property:
      return of_class ? Value() : call(member, {{owner}});
    case Function::Binding::to_instance:
      if (of_class) return member;
      break;
    case Function::Binding::to_class:
      if (!of_class)
        self = {.type = Type::class_object, .object = static_cast<Instance*>(owner.object)->type};
  }
  return {.type = Type::method, .object = heap_.container(Type::tuple, {self, member}).object};
}

Value Interpreter::object_attribute(const Value& owner, std::string_view name) {
  if (owner.type == Type::method) {
    if (owner.text != "super") return unknown(library_risk);
    const Value self = owner.object->slots[0];
    const Values& bases = static_cast<const Class*>(owner.object->slots[1].object)->bases;
    const bool has_base = !bases.empty() && bases[0].type == Type::class_object;
    const Value member =
        has_base ? class_member(static_cast<const Class*>(bases[0].object), name) : unbound_value;
    if (member.type == Type::function) return bound(member, self);
    if (member.type == Type::unbound && name == "__init__")
      return {.type = Type::method, .text = name, .object = owner.object};
    heap_.escape(self);
    return unknown(any_risk);
  }
  const bool of_class = owner.type == Type::class_object;
  const Class* type =
      of_class ? static_cast<const Class*>(owner.object) : static_cast<const Instance*>(owner.object)->type;
  if (owner.object->open || !type->is_plain) return unknown(any_risk);
  if (of_class && name == "__name__") return Value::string(type->name);
  const Value held = of_class ? unbound_value : owner.object->get(name);
  const Value member = class_member(type, name);
  const bool is_property =
      member.type == Type::function &&
      static_cast<const Function*>(member.object)->binding == Function::Binding::property;
  if (held.type != Type::unbound && !held.maybe && !is_property) return held;
  if (member.is_known() && held.type == Type::unbound) return bound(member, owner);
  const Value hook = class_member(type, "__getattr__");
  if (of_class || member.type != Type::unbound || hook.type != Type::function ||
      (name.starts_with("__") && name != "__version__")) {
    // What is not known may be a method that changes the object.
    if (!held.maybe && name != "__file__" && name != "__spec__") heap_.escape(owner);
    return unknown(any_risk);
  }
  Module* module = replaced_.contains(owner.object) ? replaced_[owner.object] : nullptr;
  if (!held.maybe) return ask_hook(bound(hook, owner), name, module);
  Value value;
  return branch([&] { value = ask_hook(bound(hook, owner), name, module); })
             ? heap_.merge(held, value).present()
             : held.present();
}

void Interpreter::store_attribute(const Value& owner, std::string_view name, const Value& value) {
  if (!alive_) return;
  if (owner.type == Type::module || owner.type == Type::instance || owner.type == Type::class_object) {
    // A module of another class may answer for any name.
    if (name == "__class__") heap_.escape(owner);
    return heap_.bind(*owner.object, name, value);
  }
  if (owner.type == Type::function)
    owner.object->open = owner.object->open || name == "__name__" || name == "__module__";
  if (!owner.is_known()) assigned_.insert(name);
  if (value.type != Type::module) heap_.escape(value);
  unknown(library_risk);
}

}  // namespace matrix::imports
