// The part of the Interpreter that evaluates expressions.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "imports/interpreter.hpp"

namespace matrix::imports {
namespace {

bool is_library(const Value& value, std::string_view name) {
  return value.type == Type::library && value.text == name;
}

std::optional<std::int64_t> arithmetic(std::int64_t left, std::string_view sign, std::int64_t right) {
  constexpr std::int64_t largest = 2'000'000'000;
  if (std::abs(left) > largest || std::abs(right) > largest) return std::nullopt;
  if (sign == "+") return left + right;
  if (sign == "-") return left - right;
  if (sign == "*") return left * right;
  if (left < 0 || right <= 0) return std::nullopt;
  if (sign == "//") return left / right;
  return sign == "%" ? std::optional(left % right) : std::nullopt;
}

/// Python's `format % values`, for formats that have only %s.
std::optional<std::string> percent_format(std::string_view format, const Values& values) {
  const Strings pieces = split(format, '%');
  if (pieces.size() != values.size() + 1) return std::nullopt;
  std::string text = pieces.front();
  for (std::size_t place = 0; place < values.size(); ++place) {
    const std::optional<std::string> value = values[place].maybe ? std::nullopt : text_of(values[place]);
    if (!value || !pieces[place + 1].starts_with('s')) return std::nullopt;
    text += *value + pieces[place + 1].substr(1);
  }
  return text;
}

}  // namespace

Value Interpreter::evaluate(const Node& node) {
  if (!alive_) return {};
  ++heap_.steps;
  ++depth_;
  const Value value = evaluate_kind(node);
  --depth_;
  return alive_ ? value : Value();
}

Value Interpreter::evaluate_kind(const Node& node) {
  switch (node.kind) {
    case Kind::name:
      return read_name(node.text);
    case Kind::attribute: {
      const Value owner = evaluate(node[0]);
      frame_->line = node.line;
      return attribute(owner, node.text);
    }
    case Kind::call: {
      const Value callee = evaluate(node[0]);
      const Arguments given = arguments(node.children().subspan(1));
      frame_->line = node.line;
      return call(callee, given);
    }
    case Kind::string:
      return Value::string(node.text);
    case Kind::formatted:
      return formatted(node);
    case Kind::number: {
      if (const std::optional<std::int64_t> number = parse_integer(node.text)) return Value::integer(*number);
      const std::size_t point = node.text.find('.');
      if (point == std::string_view::npos || !parse_integer(node.text.substr(0, point)) ||
          !parse_integer(node.text.substr(point + 1)) || node.text.size() - point > 4)
        return {};
      const std::string text = fmt::format("{}", std::stod(std::string(node.text)));
      return {.type = Type::real, .text = heap_.keep(contains(text, ".") ? text : text + ".0")};
    }
    case Kind::constant:
      return node.text == "None" ? none_value : Value::of(node.text == "True");
    case Kind::tuple:
    case Kind::list:
    case Kind::set:
    case Kind::dict:
      return display(node);
    case Kind::subscript: {
      const Value owner = evaluate(node[0]);
      return (node[1].kind == Kind::slice ? slice(owner, node[1]) : item_at(owner, evaluate(node[1])))
          .because(owner.reason);
    }
    case Kind::binary: {
      const Value left = evaluate(node[0]);
      return operate(left, node.text, evaluate(node[1]));
    }
    case Kind::unary: {
      const Value operand = evaluate(node[0]);
      if (node.text != "not")
        return node.text == "-" ? operate(Value::integer(0), "-", operand) : unknown(library_risk);
      const std::optional<bool> holds = truth(operand);
      return holds ? Value::of(!*holds).because(operand.reason) : Value();
    }
    case Kind::logical:
      return logical(node);
    case Kind::comparison:
      return comparison(node);
    case Kind::conditional:
      return conditional(node);
    case Kind::comprehension:
      return comprehension(node);
    case Kind::function:
      return define_function(node);
    case Kind::walrus: {
      const Value value = evaluate(node[1]);
      assign(node[0], value);
      return value;
    }
    case Kind::yield: {
      const Value value = evaluate(node[0]);
      if (!alive_ || frame_->yields.object == nullptr) return {};
      for (const Value& item : node.text.empty() ? Values{value} : heap_.items_of(value))
        heap_.add(frame_->yields, item);
      return {};
    }
    case Kind::absent:
      return {};
    default:
      for (const Node& child : node.children()) evaluate(child);
      return unknown(node.count == 0 ? no_risk : library_risk);
  }
}

Value Interpreter::read_name(std::string_view name) {
  const bool is_exception = name.ends_with("Error") || name.ends_with("Exception") || name == "SystemExit";
  Value found = unbound_value;
  for (const Object* scope = frame_->scope; scope != nullptr; scope = scope->outer) {
    const Value& held = scope->get(name);
    if (held.type == Type::unbound) continue;
    if (!held.maybe && found.type == Type::unbound) return held;
    found = heap_.merge(found, held);
    if (!held.maybe) return found.present();
  }
  const auto builtin = builtins().find(name);
  if (found.type != Type::unbound) {
    unknown(library_risk);
    return builtin != builtins().end() || is_exception ? Value() : found.present();
  }
  if (builtin != builtins().end()) return Value::library(builtin->first);
  // A module that is open may have taken any exception from another.
  const bool is_builtin = !frame_->module->open || name == "Exception" || name == "ImportError" ||
                          name == "ModuleNotFoundError" || name == "AttributeError";
  return is_exception && is_builtin ? Value::library(name) : unknown(library_risk);
}

Value Interpreter::display(const Node& node) {
  const Type type = node.kind == Kind::tuple ? Type::tuple : node.kind == Kind::list ? Type::list : Type::set;
  Value made = node.kind == Kind::dict ? heap_.dict() : heap_.container(type, {});
  for (const Node& part : node.children()) {
    if (part.kind == Kind::pair) {
      const Value key = evaluate(part[0]);
      heap_.store(*made.object, key, evaluate(part[1]));
    } else if (made.type == Type::dict) {
      update(made, part.kind == Kind::double_starred ? evaluate(part[0]) : Value());
    } else {
      for (const Value& item :
           part.kind == Kind::starred ? heap_.items_of(evaluate(part[0])) : Values{evaluate(part)}) {
        heap_.add(made, item);
        if (type == Type::tuple) made = made.because(item.reason);
      }
    }
  }
  return made;
}

Value Interpreter::formatted(const Node& node) {
  std::optional<std::string> whole = "";
  const ImportFault* reason = nullptr;
  for (const Node& part : node.children()) {
    const Value value = evaluate(part).because(reason);
    const std::optional<std::string> text = text_of(value);
    whole = whole && text ? std::optional(*whole + *text) : std::nullopt;
    reason = value.reason;
  }
  return whole ? heap_.string(std::move(*whole)).because(reason) : Value();
}

Value Interpreter::logical(const Node& node) {
  const Value left = evaluate(node[0]);
  const bool stops_at = node.text == "or";
  const std::optional<bool> holds = truth(left);
  if (holds == stops_at || !alive_) return left;
  if (holds) return evaluate(node[1]).because(left.reason);
  Value right;
  if (!branch([&] { right = evaluate(node[1]); })) return left;
  heap_.escape(left);
  if (right.type != Type::module) heap_.escape(right);
  // `x and False` is false whatever x is. As a value it may be any false one.
  return truth(right) == stops_at ? Value{.number = stops_at ? 1 : -1, .reason = right.reason} : Value();
}

Value Interpreter::comparison(const Node& node) {
  Value left = evaluate(node[0]);
  const ImportFault* reason = left.reason;
  for (const Node& step : node.children().subspan(1)) {
    const Value right = evaluate(step[0]).because(reason);
    reason = right.reason;
    std::optional<bool> holds = compare(left, step.text, right);
    const bool is_test = step.text == "in" || step.text == "not in";
    if (is_test && is_library(right, "os.environ") && variable(left).type == Type::unbound)
      holds = step.text != "in";
    if (is_test && is_library(right, "sys.modules") && left.is_string() && !modules_.contains(left.text) &&
        is_absent(left.text))
      holds = step.text != "in";
    // The user's own scripts are also run as programs.
    const Distribution* owner = frame_->module->owner;
    if (owner != nullptr && owner->is_users_code && right.text == "__main__") holds.reset();
    if (holds != true)
      return holds ? Value::of(false).because(reason)
                   : unknown(step.text.starts_with("is") ? no_risk : library_risk);
    left = right;
  }
  return Value::of(true).because(reason);
}

Value Interpreter::conditional(const Node& node) {
  const Value test = evaluate(node[1]);
  if (const std::optional<bool> holds = truth(test); holds || !alive_)
    return evaluate(node[holds == true ? 0 : 2]).because(test.reason);
  Value merged = unbound_value;
  for (const Node* side : {&node[0], &node[2]}) {
    Value value;
    if (branch([&] { value = evaluate(*side); })) merged = heap_.merge(merged, value).present();
  }
  alive_ = merged.type != Type::unbound;
  return merged;
}

Value Interpreter::comprehension(const Node& node) {
  Value made;
  const auto run_all = [&] {
    made =
        node.text == "dict" ? heap_.dict() : heap_.container(node.text == "set" ? Type::set : Type::list, {});
    Object& scope = heap_.make<Object>();
    scope.outer = std::exchange(frame_->scope, &scope);
    run_clauses(node, 1, made);
    frame_->scope = scope.outer;
  };
  if (node.text != "generator") {
    run_all();
  } else if (!speculate(run_all)) {
    return {};
  }
  return made;
}

void Interpreter::run_clauses(const Node& node, std::size_t next, const Value& made) {
  if (next == node.count && made.type == Type::dict) {
    const Value key = evaluate(node[0][0]);
    heap_.store(*made.object, key, evaluate(node[0][1]));
  } else if (next == node.count) {
    heap_.add(made, evaluate(node[0]));
  } else if (node[next].kind == Kind::for_clause) {
    loop(heap_.items_of(evaluate(node[next][1])), [&](const Value& item) {
      assign(node[next][0], item);
      run_clauses(node, next + 1, made);
    });
  } else if (const std::optional<bool> holds = truth(evaluate(node[next])); holds == true) {
    run_clauses(node, next + 1, made);
  } else if (!holds && alive_) {
    branch([&] { run_clauses(node, next + 1, made); });
  }
}

Value Interpreter::operate(const Value& left, std::string_view sign, const Value& right) {
  Value result;
  if (left.type == Type::integer && right.type == Type::integer) {
    if (const std::optional<std::int64_t> number = arithmetic(left.number, sign, right.number))
      result = Value::integer(*number);
  } else if (sign == "+" && left.is_string() && right.is_string()) {
    result = heap_.string(fmt::format("{}{}", left.text, right.text));
  } else if (sign == "/" && left.type == Type::path && right.is_string() && !right.text.starts_with('/')) {
    result = {.type = Type::path, .text = heap_.keep(fmt::format("{}/{}", left.text, right.text))};
  } else if (sign == "%" && left.is_string()) {
    if (auto text =
            percent_format(left.text, right.type == Type::tuple ? heap_.items_of(right) : Values{right}))
      result = heap_.string(std::move(*text));
  } else if (sign == "+" && left.is_sequence() && (left.type == right.type || right.type == Type::unknown)) {
    result = heap_.container(left.type, heap_.items_of(left));
    for (const Value& item : heap_.items_of(right)) heap_.add(result, item);
  }
  if (result.is_known()) return result.because(left.reason).because(right.reason);
  return unknown(left.type == Type::instance || right.type == Type::instance ? any_risk : library_risk);
}

Value Interpreter::item_at(const Value& owner, const Value& key) {
  if (is_library(owner, "sys.modules") && key.is_string() && modules_.contains(key.text)) {
    const Module* module = loaded(key.text);
    if (module == nullptr || !module->running) unknown(library_risk);
    return modules_[key.text];
  }
  if (owner.type == Type::dict && !owner.object->open) {
    const std::optional<std::string> text = key_of(key);
    const Value& entry = text ? owner.object->get(*text) : unbound_value;
    if (entry.maybe) unknown(library_risk);
    if (entry.type != Type::unbound) return entry.present();
    if (text) return unknown(library_risk);
  }
  if (key.is_integer() && (owner.is_string() || (owner.is_sequence() && owner.object->is_exact()))) {
    const auto size =
        static_cast<std::int64_t>(owner.is_string() ? owner.text.size() : owner.object->slots.size());
    const std::int64_t place = key.number < 0 ? key.number + size : key.number;
    if (place < 0 || place >= size) return unknown(library_risk);
    const auto at = static_cast<std::size_t>(place);
    return owner.is_string() ? Value::string(owner.text.substr(at, 1)) : owner.object->slots[at];
  }
  // The item may be any of those that the owner holds, and may be changed from here on.
  if (owner.is_container() && !owner.object->is_scope) {
    for (const Value& slot : Values(owner.object->slots)) {
      if (slot.type != Type::module) heap_.escape(slot);
    }
  }
  return unknown(owner.type == Type::library || owner.is_container() ? library_risk : any_risk);
}

Value Interpreter::slice(const Value& owner, const Node& bounds) {
  const Values given{evaluate(bounds[0]), evaluate(bounds[1]), evaluate(bounds[2])};
  const bool is_known = owner.is_string() || (owner.is_sequence() && owner.object->is_exact());
  if (!is_known || bounds[2].is_present() || (bounds[0].is_present() && !given[0].is_integer()) ||
      (bounds[1].is_present() && !given[1].is_integer()))
    return item_at(owner, {});
  const auto size =
      static_cast<std::int64_t>(owner.is_string() ? owner.text.size() : owner.object->slots.size());
  const auto place_of = [&](std::size_t bound, std::int64_t otherwise) {
    const std::int64_t place = bounds[bound].is_present() ? given[bound].number : otherwise;
    return std::clamp<std::int64_t>(place < 0 ? place + size : place, 0, size);
  };
  const std::int64_t start = place_of(0, 0);
  const std::int64_t stop = std::max(start, place_of(1, size));
  if (owner.is_string())
    return Value::string(
        owner.text.substr(static_cast<std::size_t>(start), static_cast<std::size_t>(stop - start)));
  return heap_.container(owner.type,
                         {owner.object->slots.begin() + start, owner.object->slots.begin() + stop});
}

void Interpreter::store_item(const Value& owner, const Value& key, const Value& value) {
  if (!alive_) return;
  if (owner.type == Type::dict) return heap_.store(*owner.object, key, value);
  if (is_library(owner, "sys.modules")) return register_module(key, value);
  if (is_library(owner, "os.environ")) {
    any_variable_ = any_variable_ || !key.is_string();
    variables_.insert(key.text);
    return;
  }
  // The owner may be the `__dict__` of a module.
  if (key.is_string()) assigned_.insert(key.text);
  heap_.escape(owner);
  if (value.type != Type::module) heap_.escape(value);
  unknown(library_risk);
}

}  // namespace matrix::imports
