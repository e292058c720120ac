// The part of the Interpreter that knows Python's built-in functions.

#include <algorithm>

#include "imports/interpreter.hpp"

namespace matrix::imports {
namespace {

bool are_exact(const Values& items) { return std::ranges::none_of(items, &Value::maybe); }

/// `any` if `wanted` is true, and `all` if it is false.
Value find_truth(const Values& items, bool wanted) {
  Value result = Value::of(!wanted);
  for (const Value& item : items) {
    const std::optional<bool> holds = truth(item);
    if (holds == wanted && !item.maybe) return Value::of(wanted).because(item.reason);
    result = holds == !wanted ? result.because(item.reason) : Value();
  }
  return result;
}

std::optional<bool> has_type(const Value& value, const Value& type) {
  static const std::map<std::string_view, std::vector<Type>> types{
      {"str", {Type::string, Type::torch_version}},
      {"int", {Type::integer, Type::boolean}},
      {"bool", {Type::boolean}},
      {"float", {Type::real}},
      {"tuple", {Type::tuple}},
      {"dict", {Type::dict}},
      {"packaging.version.Version", {Type::version}}};
  // A list here may be any iterable in Python, and a set may be frozen.
  if (!value.is_known() || value.type == Type::instance) return std::nullopt;
  if (type.type == Type::library && (type.text == "list" || type.text == "set" || type.text == "frozenset"))
    return value.type == Type::list || value.type == Type::set ? std::nullopt : std::optional(false);
  const auto found = types.find(type.text);
  if (type.type != Type::library || found == types.end()) return std::nullopt;
  return std::ranges::count(found->second, value.type) > 0;
}

Value with_binding(Heap& heap, const Value& value, Function::Binding binding) {
  if (value.type != Type::function) return {};
  Function& copy = heap.make<Function>() = *static_cast<const Function*>(value.object);
  copy.binding = binding;
  return {.type = Type::function, .object = &copy};
}

}  // namespace

Interpreter::Models Interpreter::reflection_builtins() {
  const Model scope = [](Interpreter& it, const Arguments& given) -> Result {
    if (!given.positional.empty()) return it.attribute(given.positional[0], "__dict__");
    return Value{.type = Type::dict, .object = it.frame_->scope};
  };
  const Model run_text = [](Interpreter& it, const Arguments& given) -> Result {
    if (given.positional.size() == 1 && it.frame_->function == nullptr)
      it.heap_.escape({.type = Type::module, .object = it.frame_->module});
    return it.call_unknown({}, given);
  };
  return {{"globals",
           [](Interpreter& it, const Arguments&) -> Result {
             return Value{.type = Type::dict, .object = it.frame_->module};
           }},
          {"locals", scope},
          {"vars", scope},
          {"exec", run_text},
          {"__import__",
           [](Interpreter& it, const Arguments& given) -> Result {
             const Value name = given.get(0, "name");
             if (!name.is_string() || name.text.empty() || given.get(4, "level").type != Type::unbound)
               return it.unknown(any_risk);
             const Value module = it.import_module(name.text);
             const std::optional<bool> has_list = truth(given.get(3, "fromlist", none_value));
             return has_list == false ? it.import_module(name.text.substr(0, name.text.find('.')))
                    : has_list        ? module
                                      : Value();
           }},
          {"hasattr",
           [](Interpreter& it, const Arguments& given) -> Result {
             if (!given.get(1).is_string()) return Value();
             Outcome outcome = it.attempt([&] { it.attribute(given.get(0), given.get(1).text); });
             if (ended_in(outcome, "AttributeError") && outcome.risk == no_risk) {
               const ImportFault* fault = outcome.errors.back().fault;
               if (fault != nullptr) it.tested.insert(fault->name);
               return Value::of(false).because(fault);
             }
             return outcome.completes && outcome.errors.empty() && outcome.risk == no_risk
                        ? Value::of(true)
                        : it.unknown(given.get(0).type == Type::module ? no_risk : library_risk);
           }},
          {"getattr",
           [](Interpreter& it, const Arguments& given) -> Result {
             const Value otherwise = given.get(2);
             if (!given.get(1).is_string())
               return given.get(0).type == Type::module ? Result(it.unknown(any_risk)) : std::nullopt;
             if (otherwise.type == Type::unbound) return it.attribute(given.get(0), given.get(1).text);
             Value value;
             const Outcome outcome =
                 it.attempt([&] { value = it.attribute(given.get(0), given.get(1).text); });
             if (ended_in(outcome, "AttributeError") && outcome.risk == no_risk)
               return otherwise.because(outcome.errors.back().fault);
             if (outcome.completes && outcome.errors.empty() && outcome.risk == no_risk) return value;
             return it.heap_.merge(it.heap_.merge(value, otherwise), {});
           }},
          {"setattr",
           [](Interpreter& it, const Arguments& given) -> Result {
             if (!given.get(1).is_string() || given.positional.size() != 3) return it.call_unknown({}, given);
             it.store_attribute(given.get(0), given.get(1).text, given.get(2));
             return none_value;
           }},
          {"dir", [](Interpreter& it, const Arguments& given) -> Result {
             const Value owner = given.get(0);
             if (owner.type != Type::module) return Value();
             const Module& module = *static_cast<const Module*>(owner.object);
             if (module.syntax == nullptr || module.running ||
                 module.file.form == ModuleFile::Form::package || module.index.contains("__dir__"))
               return Value();
             return it.heap_.container(Type::list,
                                       it.heap_.items_of({.type = Type::dict, .object = owner.object}));
           }}};
}

Interpreter::Models Interpreter::class_builtins() {
  return {{"super",
           [](Interpreter& it, const Arguments& given) -> Result {
             const Function* method = it.frame_->function;
             const Value self = it.frame_->self;
             if (method == nullptr || method->owner == nullptr || !method->owner->is_plain ||
                 self.type != Type::instance ||
                 (!given.positional.empty() && given.get(0).object != method->owner)) {
               it.heap_.escape(self);
               return Value();
             }
             return Value{
                 .type = Type::method,
                 .text = "super",
                 .object = it.heap_
                               .container(Type::tuple,
                                          {self, {.type = Type::class_object, .object = method->owner}})
                               .object};
           }},
          {"staticmethod",
           [](Interpreter& it, const Arguments& given) -> Result {
             return with_binding(it.heap_, given.get(0), Function::Binding::to_nothing);
           }},
          {"classmethod",
           [](Interpreter& it, const Arguments& given) -> Result {
             return with_binding(it.heap_, given.get(0), Function::Binding::to_class);
           }},
          {"property",
           [](Interpreter& it, const Arguments& given) -> Result {
             return with_binding(it.heap_, given.get(0), Function::Binding::property);
           }},
          {"isinstance", [](Interpreter&, const Arguments& given) -> Result {
             const Value type = given.get(1);
             Values answers;
             for (const Value& one : type.type == Type::tuple ? type.object->slots : Values{type})
               answers.push_back(Value::of(has_type(given.get(0), one)));
             return find_truth(answers, true);
           }}};
}

const Interpreter::Models& Interpreter::builtins() {
  static const Models models = [] {
    const Model nothing = [](Interpreter&, const Arguments&) -> Result { return std::nullopt; };
    const Model set = [](Interpreter& it, const Arguments& given) -> Result {
      return it.heap_.container(Type::set, it.heap_.items_of(given.get(0, {}, Value::string(""))));
    };
    Models all{
        {"object", nothing},
        {"float", nothing},
        {"open", nothing},
        {"set", set},
        {"frozenset", set},
        {"print", [](Interpreter&, const Arguments&) -> Result { return none_value; }},
        {"list",
         [](Interpreter& it, const Arguments& given) -> Result {
           return it.heap_.container(Type::list, it.heap_.items_of(given.get(0, {}, Value::string(""))));
         }},
        {"tuple",
         [](Interpreter& it, const Arguments& given) -> Result {
           const Values items = it.heap_.items_of(given.get(0, {}, Value::string("")));
           return it.heap_.container(Type::tuple, items)
               .because(items.empty() ? nullptr : items.front().reason);
         }},
        {"dict",
         [](Interpreter& it, const Arguments& given) -> Result {
           const Value made = it.heap_.dict();
           it.container_method(made, "update", given);
           return made;
         }},
        {"bool",
         [](Interpreter&, const Arguments& given) -> Result {
           return Value::of(truth(given.get(0, {}, none_value)));
         }},
        {"str",
         [](Interpreter& it, const Arguments& given) -> Result {
           std::optional<std::string> text = text_of(given.get(0));
           return text ? it.heap_.string(std::move(*text)) : Value();
         }},
        {"int",
         [](Interpreter&, const Arguments& given) -> Result {
           const Value value = given.get(0);
           const std::optional<std::int64_t> number = value.is_integer()  ? value.number
                                                      : value.is_string() ? parse_integer(value.text)
                                                                          : std::nullopt;
           return number && given.get(1, "base").type == Type::unbound ? Result(Value::integer(*number))
                                                                       : std::nullopt;
         }},
        {"len",
         [](Interpreter& it, const Arguments& given) -> Result {
           const Values items = it.heap_.items_of(given.get(0));
           return are_exact(items) ? Result(Value::integer(std::ssize(items))) : std::nullopt;
         }},
        {"any",
         [](Interpreter& it, const Arguments& given) -> Result {
           return find_truth(it.heap_.items_of(given.get(0)), true);
         }},
        {"all",
         [](Interpreter& it, const Arguments& given) -> Result {
           return find_truth(it.heap_.items_of(given.get(0)), false);
         }},
        {"sorted",
         [](Interpreter& it, const Arguments& given) -> Result {
           Values items = it.heap_.items_of(given.get(0));
           const auto is_text = [](const Value& item) {
             return item.type == Type::string || item.type == Type::path || item.maybe;
           };
           if (!given.named.empty() || !std::ranges::all_of(items, is_text)) return std::nullopt;
           std::ranges::stable_sort(items, {}, &Value::text);
           return it.heap_.container(Type::list, items);
         }},
        {"map",
         [](Interpreter& it, const Arguments& given) -> Result {
           Value made;
           const auto apply = [&] {
             made = it.heap_.container(Type::list, {});
             it.loop(it.heap_.items_of(given.get(1)),
                     [&](const Value& item) { it.heap_.add(made, it.call(given.get(0), {{item}})); });
           };
           return given.positional.size() == 2 && it.speculate(apply) ? Result(made) : std::nullopt;
         }},
        {"zip", [](Interpreter& it, const Arguments& given) -> Result {
           const Values left = it.heap_.items_of(given.get(0));
           const Values right = it.heap_.items_of(given.get(1));
           if (given.positional.size() != 2 || !are_exact(left) || !are_exact(right)) return std::nullopt;
           Values pairs;
           for (std::size_t place = 0; place < std::min(left.size(), right.size()); ++place)
             pairs.push_back(it.heap_.container(Type::tuple, {left[place], right[place]}));
           return it.heap_.container(Type::list, pairs);
         }}};
    all.merge(reflection_builtins());
    all.merge(class_builtins());
    return all;
  }();
  return models;
}

}  // namespace matrix::imports
