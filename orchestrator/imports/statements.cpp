// The part of the Interpreter that runs assignments, branches and loops.

#include <algorithm>

#include "imports/interpreter.hpp"

namespace matrix::imports {
namespace {

bool ends_in_return(const Node& block) {
  return block.kind == Kind::block && block.count > 0 && block.children().back().kind == Kind::returns;
}

}  // namespace

void Interpreter::run_block(const Node& block) {
  const std::size_t branches = heap_.branches();
  const Distribution* owner = frame_->module->owner;
  const bool goes_on = assumptions_.goes_on && owner != nullptr && owner->is_users_code && frame_->tries == 0;
  for (const Node& statement : block.children()) {
    if (!alive_) break;
    const int exits = frame_->exits();
    const std::size_t errors = raised_.size();
    frame_->line = statement.line;
    ++depth_;
    run(statement);
    --depth_;
    if (goes_on && !alive_ && raised_.size() > errors && raised_.back().fault != nullptr &&
        raised_.back().module == nullptr) {
      noted.emplace_back(*raised_.back().fault, frame_->function != nullptr && heap_.branches() > 1);
      raised_.pop_back();
      alive_ = statement.kind != Kind::returns;
    }
    // Some path has left, so the rest of the block may not run.
    if (alive_ && frame_->exits() != exits && heap_.branches() == branches) heap_.enter_branch();
  }
  if (heap_.branches() > branches) heap_.leave_branch();
}

void Interpreter::run(const Node& statement) {
  ++heap_.steps;
  switch (statement.kind) {
    case Kind::block:
      return run_block(statement);
    case Kind::assign: {
      const Value value = evaluate(statement[0]);
      for (const Node& target : statement.children().subspan(1)) assign(target, value);
      return;
    }
    case Kind::annotated:
      if (statement[2].is_present()) assign(statement[0], evaluate(statement[2]));
      if (frame_->function == nullptr || frame_->defining != nullptr) annotate(statement[1]);
      return;
    case Kind::augmented:
      return augment(statement);
    case Kind::import:
      return run_import(statement);
    case Kind::import_from:
      return run_import_from(statement);
    case Kind::function:
    case Kind::class_def:
      return define(statement);
    case Kind::if_else:
      return run_if(statement);
    case Kind::for_loop: {
      const auto body = [&](const Value& item) {
        assign(statement[0], item);
        run_block(statement[2]);
      };
      return loop(heap_.items_of(evaluate(statement[1])), body, [&] { run_block(statement[3]); });
    }
    case Kind::while_loop:
      return run_while(statement);
    case Kind::try_except:
      return run_try(statement);
    case Kind::with:
      return run_with(statement);
    case Kind::match:
      heap_.escape(evaluate(statement[0]));
      for (const Node& one : statement.children().subspan(1)) {
        if (alive_) branch([&] { run_block(one); });
      }
      return;
    case Kind::raise:
      return run_raise(statement);
    case Kind::assertion: {
      const Value test = evaluate(statement[0]);
      if (truth(test) == false)
        raise_deliberately(Value::library("AssertionError"), test.because(frame_->reason).reason);
      if (!truth(test)) unknown(library_risk);
      return;
    }
    case Kind::returns: {
      const Value value = statement[0].is_present() ? evaluate(statement[0]) : none_value;
      if (!std::exchange(alive_, false)) return;
      frame_->result = heap_.merge(frame_->result, value.because(frame_->reason)).present();
      ++frame_->returns;
      return;
    }
    case Kind::deletion:
      return erase(statement[0]);
    case Kind::breaks:
    case Kind::continues:
      ++(statement.kind == Kind::breaks ? frame_->breaks : frame_->continues);
      alive_ = false;
      return;
    case Kind::global:
      return;
    default:
      evaluate(statement);
  }
}

void Interpreter::annotate(const Node& annotation) {
  if (!annotation.is_present() || frame_->module->postpones_annotations || !alive_) return;
  const std::string& python = set_.platform.python;
  if (python.empty()) {
    branch([&] { evaluate(annotation); });
  } else if (release_of(python) < std::vector<std::int64_t>{3, 14}) {
    evaluate(annotation);
  }
}

void Interpreter::assign_name(std::string_view name, const Value& value) {
  if (!alive_) return;
  const Effects& effects = frame_->module->syntax->effects;
  const bool is_rebound = effects.rebound.contains(name);
  if (value.is_container() && (is_rebound || effects.mutated.contains(name))) heap_.escape(value);
  if (is_rebound) return heap_.bind(*frame_->scope, name, {.maybe = value.maybe});
  heap_.bind(*frame_->scope, name, value.is_constant() ? value.because(frame_->reason) : value);
}

void Interpreter::assign(const Node& target, const Value& value) {
  switch (target.kind) {
    case Kind::name:
      return assign_name(target.text, value);
    case Kind::attribute:
      return store_attribute(evaluate(target[0]), target.text, value);
    case Kind::subscript: {
      const Value owner = evaluate(target[0]);
      return store_item(owner, evaluate(target[1]), value);
    }
    case Kind::tuple:
    case Kind::list:
      return unpack(target, value);
    default:
      heap_.escape(value);
      for (const Node& part : target.children()) assign(part, {});
  }
}

void Interpreter::unpack(const Node& targets, const Value& value) {
  const Values items = heap_.items_of(value);
  const std::span<const Node> all = targets.children();
  const auto star =
      static_cast<std::size_t>(std::ranges::find(all, Kind::starred, &Node::kind) - all.begin());
  const bool fits = star == all.size() ? items.size() == all.size() : items.size() + 1 >= all.size();
  const bool is_known = fits && std::ranges::none_of(items, &Value::maybe);
  if (!is_known) heap_.escape(value);
  for (std::size_t place = 0; place < all.size(); ++place) {
    const std::size_t from_end = items.size() + place - all.size();
    if (!is_known) {
      assign(all[place], unknown(library_risk));
    } else if (place == star) {
      const std::span<const Value> rest = std::span(items).subspan(place, from_end + 1 - place);
      assign(all[place][0], heap_.container(Type::list, {rest.begin(), rest.end()}));
    } else {
      assign(all[place], items[place < star ? place : from_end]);
    }
  }
}

void Interpreter::augment(const Node& statement) {
  const Value left = evaluate(statement[0]);
  const Value right = evaluate(statement[1]);
  if (!alive_) return;
  if (left.type == Type::list && statement.text == "+") {
    for (const Value& item : heap_.items_of(right)) heap_.add(left, item);
  } else if (left.object != nullptr && left.type != Type::tuple) {
    heap_.escape(left);
    heap_.escape(right);
    assign(statement[0], unknown(any_risk));
  } else {
    assign(statement[0], operate(left, statement.text, right));
  }
}

void Interpreter::erase(const Node& target) {
  if (target.kind == Kind::name) {
    // Another module may hold on to the name, so a deleted name is never called missing.
    heap_.bind(*frame_->scope, target.text, {.maybe = true});
  } else if (target.kind == Kind::attribute) {
    store_attribute(evaluate(target[0]), target.text, {.maybe = true});
  } else if (target.kind == Kind::subscript) {
    heap_.escape(evaluate(target[0]));
  } else {
    for (const Node& part : target.children()) erase(part);
  }
  unknown(library_risk);
}

void Interpreter::run_if(const Node& statement) {
  const ImportFault* outer_reason = frame_->reason;
  const std::size_t branches = heap_.branches();
  bool completes = false;
  for (std::size_t place = 0; alive_; place += 2) {
    const bool is_else = place + 1 == statement.count;
    const Value test = is_else ? Value::of(true) : evaluate(statement[place]);
    const Node& body = statement[is_else ? place : place + 1];
    const std::optional<bool> holds = truth(test);
    if (!alive_) break;
    if (holds && test.reason != nullptr) frame_->reason = test.reason;
    if (holds == true) {
      run_block(body);
      break;
    }
    if (holds) continue;
    const int exits = frame_->exits();
    const bool ends = branch([&] { run_block(body); });
    completes = completes || ends;
    // A body that only raises leaves the other path as the only one.
    if ((ends || frame_->exits() != exits) && heap_.branches() == branches) heap_.enter_branch();
  }
  if (heap_.branches() > branches) heap_.leave_branch();
  alive_ = alive_ || completes;
  // After `if is_new_enough: return`, the rest of a function runs because of that test.
  if (std::ranges::none_of(statement.children(), ends_in_return)) frame_->reason = outer_reason;
}

void Interpreter::loop(const Values& items, const std::function<void(const Value&)>& body,
                       const Action& otherwise) {
  const std::size_t branches = heap_.branches();
  const int breaks = frame_->breaks;
  const int continues = frame_->continues;
  const int returns = frame_->returns;
  for (const Value& given : items) {
    if (!alive_) break;
    const bool is_last = is_exhausted();
    const Value item = is_last ? more_items : given;
    if (!item.maybe) {
      body(item);
      alive_ = alive_ || frame_->continues != continues;
    }
    // A second turn sees what the first may have changed, and so stands for all later ones.
    for (int turns = !item.maybe ? 0 : item.is_known() || is_last ? 1 : 2; turns > 0; --turns)
      branch([&] { body(item.present()); });
    frame_->continues = continues;
    if (is_last) break;
    if ((frame_->breaks != breaks || frame_->returns != returns) && heap_.branches() == branches)
      heap_.enter_branch();
  }
  const bool may_break = std::exchange(frame_->breaks, breaks) != breaks;
  if (alive_ && otherwise) otherwise();
  if (heap_.branches() > branches) heap_.leave_branch();
  alive_ = alive_ || may_break;
}

// Only the first turn of a `while` is followed exactly.
void Interpreter::run_while(const Node& statement) {
  const std::optional<bool> holds = truth(evaluate(statement[0]));
  if (holds == false) return run_block(statement[2]);
  const auto body = [&](const Value& turn) {
    if (!turn.is_known()) evaluate(statement[0]);
    run_block(statement[1]);
  };
  loop(holds ? Values{none_value, more_items} : Values{more_items}, body, [&] { run_block(statement[2]); });
}

}  // namespace matrix::imports
