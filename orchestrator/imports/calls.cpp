// The part of the Interpreter that defines and calls functions and classes.

#include <algorithm>

#include "imports/interpreter.hpp"

namespace matrix::imports {

Arguments Interpreter::arguments(std::span<const Node> nodes) {
  Arguments given;
  for (const Node& node : nodes) {
    const bool is_marked =
        node.kind == Kind::keyword || node.kind == Kind::starred || node.kind == Kind::double_starred;
    const Value value = evaluate(is_marked ? node[0] : node);
    if (node.kind == Kind::keyword) {
      given.named.emplace_back(node.text, value);
      continue;
    }
    for (const Value& item : is_marked ? heap_.items_of(value) : Values{value}) {
      const bool is_entry = node.kind == Kind::double_starred;
      given.is_exact =
          given.is_exact && !item.maybe && (!is_entry || (value.type == Type::dict && item.is_string()));
      if (!given.is_exact) {
        heap_.escape(value);
      } else if (is_entry) {
        given.named.emplace_back(item.text, value.object->get(item.text));
      } else {
        given.positional.push_back(item);
      }
    }
  }
  return given;
}

Value Interpreter::call(const Value& callee, const Arguments& given) {
  if (!alive_) return {};
  switch (callee.type) {
    case Type::function:
      return call_function(*static_cast<const Function*>(callee.object), given);
    case Type::class_object:
      return instantiate(callee, given);
    case Type::library:
      return call_library(callee, given);
    case Type::instance:
      return call(attribute(callee, "__call__"), given);
    case Type::method:
      break;
    default:
      return call_unknown(callee, given);
  }
  const Value self = callee.object->slots[0];
  if (callee.text.empty()) {
    Arguments with_self = given;
    with_self.positional.insert(with_self.positional.begin(), self);
    return call(Value(callee.object->slots[1]), with_self);
  }
  if (callee.text == "__init__") {
    // Of the bases of a plain class, only ModuleType takes an argument.
    if (!given.positional.empty()) store_attribute(self, "__name__", given.positional[0]);
    return none_value;
  }
  const Result result = !given.is_exact       ? std::nullopt
                        : self.is_container() ? container_method(self, callee.text, given)
                                              : string_method(self, callee.text, given);
  if (result) return result->because(self.reason).because(given.get(0).reason);
  heap_.escape(self);
  call_unknown(Value::library({}), given);
  return {};
}

Value Interpreter::call_unknown(const Value& callee, const Arguments& given) {
  const bool is_library = callee.type == Type::library;
  bool runs_source = !is_library;
  const auto hand_over = [&](const Value& value) {
    runs_source = runs_source || value.type > Type::module;
    // The standard library only looks at a module that it is given, but for its mocks.
    if (value.type != Type::module || !is_library || callee.text.starts_with("unittest")) heap_.escape(value);
    if (value.is_string() && !is_library) passed_.insert(value.text);
  };
  for (const Value& value : given.positional) hand_over(value);
  for (const auto& [name, value] : given.named) hand_over(value);
  return unknown(runs_source ? any_risk : library_risk);
}

bool Interpreter::bind_parameters(const Function& function, const Arguments& given, Object& scope) {
  const std::span<const Node> parameters = (*function.code)[1].children();
  std::size_t taken = 0;
  std::size_t named = 0;
  bool fits = true;
  bool by_name_only = false;
  for (std::size_t place = 0; place < parameters.size(); ++place) {
    std::string_view name = parameters[place].text;
    Value value;
    if (name.starts_with("**")) {
      value = heap_.dict();
      for (const auto& [key, entry] : given.named) {
        if (std::ranges::count(parameters, key, &Node::text) > 0) continue;
        heap_.bind(*value.object, key, entry);
        ++named;
      }
    } else if (name.starts_with('*')) {
      by_name_only = true;
      if (name == "*") continue;
      const std::span<const Value> rest =
          std::span(given.positional).subspan(std::exchange(taken, given.positional.size()));
      value = heap_.container(Type::tuple, {rest.begin(), rest.end()});
    } else if (!by_name_only && taken < given.positional.size()) {
      value = given.positional[taken++];
    } else {
      named += std::ranges::count(given.named, name, [](const auto& one) { return one.first; });
      value = given.get(given.positional.size(), name, function.slots[place]);
      fits = fits && value.type != Type::unbound;
    }
    if (name.starts_with('*') && !given.is_exact) {
      heap_.escape(value);
      value = {};
    }
    name.remove_prefix(name.rfind('*') + 1);
    const Effects& effects = function.module->syntax->effects;
    const bool is_shared =
        effects.rebound.contains(name) || (value.is_container() && effects.mutated.contains(name));
    if (is_shared && value.type != Type::module) heap_.escape(value);
    heap_.bind(scope, name, is_shared ? Value() : value);
  }
  return fits && taken == given.positional.size() && named == given.named.size();
}

Value Interpreter::call_function(const Function& function, const Arguments& given) {
  const Node& code = *function.code;
  int recursions = 0;
  for (const Frame* frame = frame_; frame != nullptr && frame->function != nullptr; frame = frame->caller)
    recursions += frame->function->code == &code ? 1 : 0;
  if (code.is_async || recursions > 2 || is_exhausted()) return call_unknown({}, given);
  Object& scope = heap_.make<Object>();
  scope.outer = function.outer;
  if (!bind_parameters(function, given, scope)) return call_unknown({}, given);
  Frame frame{.module = function.module,
              .scope = &scope,
              .caller = frame_,
              .function = &function,
              .self = given.get(0),
              .tries = frame_->tries,
              .branches = frame_->branches,
              .reason = frame_->reason};
  frame_ = &frame;
  if (code.is_generator) {
    // The body runs when the items are taken, if they ever are.
    const bool is_clean = speculate([&] {
      frame.yields = heap_.container(Type::list, {});
      run_block(code[3]);
    });
    frame.result = is_clean ? frame.yields : Value();
  } else {
    run_block(code[3]);
    if (alive_) frame.result = heap_.merge(frame.result, none_value.because(frame.reason)).present();
    alive_ = alive_ || frame.returns > 0;
  }
  frame_ = frame.caller;
  return alive_ ? frame.result : Value();
}

Value Interpreter::instantiate(const Value& type, const Arguments& given) {
  auto* of_class = static_cast<Class*>(type.object);
  if (!of_class->is_plain || of_class->open) return call_unknown(type, given);
  Instance& instance = heap_.make<Instance>();
  instance.type = of_class;
  const Value made{.type = Type::instance, .object = &instance};
  // Looking in an imagined subclass finds `object.__init__` too.
  Class& lookup = heap_.make<Class>();
  lookup.bases = {type};
  const Value self = heap_.container(Type::tuple, {made, {.type = Type::class_object, .object = &lookup}});
  call(attribute({.type = Type::method, .text = "super", .object = self.object}, "__init__"), given);
  return made;
}

Value Interpreter::define_function(const Node& node) {
  Function& function = heap_.make<Function>();
  function.code = &node;
  function.module = frame_->module;
  function.owner = frame_->defining;
  function.outer = frame_->scope == frame_->defining ? frame_->scope->outer : frame_->scope;
  function.slots.reserve(node[1].count);
  for (const Node& parameter : node[1].children())
    function.slots.push_back(parameter[0].is_present() ? evaluate(parameter[0]) : unbound_value);
  for (const Node& parameter : node[1].children()) annotate(parameter[1]);
  annotate(node[2]);
  const Distribution* owner = frame_->module->owner;
  if (assumptions_.goes_on && owner != nullptr && owner->is_users_code) users_functions_.push_back(&function);
  return {.type = Type::function, .object = &function};
}

Value Interpreter::define_class(const Node& node) {
  const Arguments given = arguments(node[1].children());
  Class& made = heap_.make<Class>();
  made.name = node.text;
  made.bases = given.is_exact ? given.positional : Values(1);
  made.outer = frame_->scope == frame_->defining ? frame_->scope->outer : frame_->scope;
  Object* outer_scope = std::exchange(frame_->scope, &made);
  Class* outer_class = std::exchange(frame_->defining, &made);
  run_block(node[2]);
  frame_->scope = outer_scope;
  frame_->defining = outer_class;
  const auto is_plain = [](const Value& base) {
    if (base.type == Type::library) return base.text == "object" || base.text == "types.ModuleType";
    return base.type == Type::class_object && static_cast<const Class*>(base.object)->is_plain;
  };
  const auto defines = [&](std::string_view name) { return made.index.contains(name); };
  made.is_plain = given.named.empty() && made.bases.size() < 2 && std::ranges::all_of(made.bases, is_plain) &&
                  !defines("__new__") && !defines("__getattribute__") && !defines("__setattr__") &&
                  !defines("__init_subclass__");
  if (!made.is_plain) unknown(library_risk);
  return {.type = Type::class_object, .object = &made};
}

void Interpreter::define(const Node& node) {
  // A lambda that stands alone has no name.
  if (node.text.empty()) return;
  Values decorators;
  for (const Node& decorator : node[0].children()) decorators.push_back(evaluate(decorator));
  Value made = node.kind == Kind::function ? define_function(node) : define_class(node);
  for (std::size_t left = decorators.size(); left > 0 && alive_; --left) {
    frame_->line = node[0][left - 1].line;
    made = call(decorators[left - 1], {{made}});
  }
  assign_name(node.text, made);
}

}  // namespace matrix::imports
