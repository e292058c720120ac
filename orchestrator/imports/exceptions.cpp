// The part of the Interpreter that raises and catches exceptions.

#include <algorithm>

#include "imports/interpreter.hpp"

namespace matrix::imports {
namespace {

/// The base of each library exception whose bases are known.
const std::map<std::string_view, std::string_view> exception_bases{
    {"BaseException", ""},
    {"Exception", "BaseException"},
    {"SystemExit", "BaseException"},
    {"AssertionError", "Exception"},
    {"AttributeError", "Exception"},
    {"ImportError", "Exception"},
    {"ModuleNotFoundError", "ImportError"},
    {"importlib.metadata.PackageNotFoundError", "ModuleNotFoundError"},
    {"LookupError", "Exception"},
    {"KeyError", "LookupError"},
    {"RuntimeError", "Exception"},
    {"NotImplementedError", "RuntimeError"},
    {"TypeError", "Exception"},
    {"ValueError", "Exception"}};

/// A library value that a call or an item gave, and whose name therefore says nothing of it.
bool is_derived(const Value& value) { return contains(value.text, "()"); }

}  // namespace

std::optional<bool> Interpreter::is_subclass(const Value& type, const Value& base, int depth) {
  if (depth > 8) return std::nullopt;
  if (is_same(type, base) && (base.is_known() || (base.type == Type::library && !is_derived(base))))
    return true;
  const bool is_either = base.type == Type::tuple && base.object->is_exact();
  if (is_either || type.type == Type::class_object) {
    std::optional<bool> found = false;
    for (const Value& one : is_either ? base.object->slots : static_cast<const Class*>(type.object)->bases) {
      const std::optional<bool> step =
          is_either ? is_subclass(type, one, depth + 1) : is_subclass(one, base, depth + 1);
      if (step == true) return true;
      if (!step) found.reset();
    }
    return is_either || base.type == Type::class_object || base.type == Type::library ? found : std::nullopt;
  }
  if (base.type == Type::library && base.text == "BaseException") return true;
  if (type.type != Type::library || is_derived(type)) return std::nullopt;
  if (base.type == Type::class_object) return false;
  const auto known = exception_bases.find(type.text);
  if (known == exception_bases.end() || base.type != Type::library || is_derived(base)) return std::nullopt;
  return known->second.empty() ? false : is_subclass(Value::library(known->second), base, depth + 1);
}

bool Interpreter::ended_in(const Outcome& outcome, std::string_view type) {
  return !outcome.completes && !outcome.errors.empty() &&
         std::ranges::all_of(outcome.errors, [&](const Error& error) {
           return is_subclass(error.type, Value::library(type)) == true;
         });
}

void Interpreter::run_try(const Node& statement) {
  const int exits = frame_->exits();
  heap_.enter_branch();
  ++frame_->tries;
  Outcome body = attempt([&] { run_block(statement[0]); });
  --frame_->tries;
  const bool has_left = frame_->exits() != exits;
  alive_ = body.completes;
  if (has_left) heap_.enter_branch();
  run_block(statement[1]);
  if (has_left) heap_.leave_branch();
  const bool is_only_path = !body.completes && !has_left;
  body.completes = std::exchange(alive_, true);
  run_handlers(statement, std::move(body), is_only_path);
  if (statement[2].count == 0) return;
  const bool completes = std::exchange(alive_, true);
  run_block(statement[2]);
  alive_ = alive_ && completes;
}

// The body's branch is still open, since only the handlers tell whether it may have been left early.
void Interpreter::run_handlers(const Node& statement, Outcome body, bool is_only_path) {
  const bool is_one_error = is_only_path && body.errors.size() == 1;
  bool is_left_early = false;
  std::vector<std::pair<const Node*, Outcome>> entered;
  for (const Node& handler : statement.children().subspan(3)) {
    if (body.errors.empty() && body.risk == no_risk) break;
    Value type = Value::library("BaseException");
    if (handler[0].is_present()) attempt([&] { branch([&] { type = evaluate(handler[0]); }); });
    Outcome caught;
    std::erase_if(body.errors, [&](const Error& error) {
      const std::optional<bool> catches = is_subclass(error.type, type);
      if (catches != false) caught.errors.push_back(error);
      if (!catches) risk_ |= any_risk;
      return catches != false;
    });
    const auto catches = [&](std::string_view name) { return is_subclass(Value::library(name), type); };
    for (const Value& one : type.type == Type::tuple ? type.object->slots : Values{type}) {
      const bool is_import_error = is_subclass(one, Value::library("ImportError")) == true;
      caught.risk |= one.type == Type::class_object ? source_risk
                     : is_import_error              ? import_risk
                                                    : library_risk;
    }
    if (catches("ImportError") != false) caught.risk |= import_risk;
    if (catches("Exception") != false) caught.risk = any_risk;
    caught.risk &= body.risk;
    if (catches("ImportError") == true) body.risk &= ~import_risk;
    if (catches("Exception") == true) body.risk = no_risk;
    is_left_early = is_left_early || caught.risk != no_risk || (!caught.errors.empty() && !is_one_error);
    if (caught.risk != no_risk || !caught.errors.empty()) entered.emplace_back(&handler, std::move(caught));
  }
  heap_.leave_branch(!is_left_early);
  for (const auto& one : entered) {
    const Outcome& caught = one.second;
    const auto handle = [&] {
      const Outcome* outer = std::exchange(frame_->handled, &caught);
      const ImportFault* outer_reason = frame_->reason;
      if (!caught.errors.empty() && caught.errors.back().fault != nullptr)
        frame_->reason = caught.errors.back().fault;
      if (!one.first->text.empty()) assign_name(one.first->text, {});
      run_block((*one.first)[1]);
      frame_->reason = outer_reason;
      frame_->handled = outer;
    };
    if (is_only_path && entered.size() == 1) {
      handle();
      body.completes = std::exchange(alive_, true);
    } else {
      body.completes = branch(handle) || body.completes;
    }
  }
  resume(body);
}

void Interpreter::run_with(const Node& statement) {
  const Value manager = evaluate(statement[0]);
  if (statement[1].is_present()) assign(statement[1], manager.type == Type::library ? manager : Value());
  if (!alive_) return;
  if (manager.type == Type::library && starts_with_any(manager.text, {"warnings", "open"}))
    return run_block(statement[2]);
  // Any other manager may swallow an exception.
  heap_.escape(manager);
  heap_.enter_branch();
  ++frame_->tries;
  const Outcome body = attempt([&] { run_block(statement[2]); });
  --frame_->tries;
  const bool may_raise = !body.errors.empty() || body.risk != no_risk;
  heap_.leave_branch(!may_raise);
  unknown(any_risk);
  alive_ = body.completes || may_raise;
}

void Interpreter::run_raise(const Node& statement) {
  const Node& raised = statement[0];
  if (!raised.is_present() && frame_->handled != nullptr) return resume(*frame_->handled);
  Value type = evaluate(raised.kind == Kind::call ? raised[0] : raised);
  if (raised.kind == Kind::call) arguments(raised.children().subspan(1));
  if (type.type != Type::class_object && type.type != Type::library) type = {};
  frame_->line = statement.line;
  raise_deliberately(type, frame_->reason);
}

void Interpreter::raise_deliberately(const Value& type, const ImportFault* reason) {
  // A reason without a place is a version, and this is where the version is refused.
  if (reason != nullptr && reason->kind == ImportFault::Kind::version_guard && reason->user.empty() && alive_)
    reason = locate(*reason);
  raise({type, reason, frame_->module, frame_->line});
}

}  // namespace matrix::imports
