#include "imports/heap.hpp"

#include <algorithm>

namespace matrix::imports {

std::string_view Heap::keep(std::string text) {
  steps += 1 + (text.size() / 32);
  return texts_.emplace_back(std::move(text));
}

Value Heap::string(std::string text) {
  constexpr std::size_t longest = 2000;
  return text.size() > longest ? Value() : Value::string(keep(std::move(text)));
}

Value Heap::container(Type type, const Values& items, std::string_view fields) {
  const Value made{.type = type, .text = fields, .object = &make<Object>()};
  for (const Value& item : items) add(made, item);
  return made;
}

void Heap::write(Object& object, std::size_t slot, const Value& value) {
  ++steps;
  if (!branches_.empty() && object.born < branches_.back().number)
    changes_.push_back({&object, slot, object.slots[slot]});
  object.slots[slot] = value;
  if (object.escaped && !object.is_scope) escape(value);
}

void Heap::put(Object& object, std::string_view key, const Value& shown, const Value& value) {
  const auto [entry, is_new] = object.index.try_emplace(key, object.slots.size());
  if (is_new) {
    object.slots.push_back(unbound_value);
    object.keys.push_back(shown);
  }
  write(object, entry->second, value.maybe ? merge(object.slots[entry->second], value) : value);
}

void Heap::bind(Object& scope, std::string_view name, const Value& value) {
  put(scope, name, Value::string(name), value);
}

void Heap::store(Object& dict, const Value& key, const Value& value) {
  if (key.type == Type::string) return put(dict, key.text, key.present(), value);
  if (std::optional<std::string> text = key_of(key))
    return put(dict, keep(std::move(*text)), key.present(), value);
  escape({.type = Type::dict, .object = &dict});
  escape(value);
}

void Heap::add(const Value& container, const Value& item) {
  constexpr std::size_t longest = 100'000;
  Object& object = *container.object;
  if (container.type == Type::set) return store(object, item, item);
  if (object.slots.size() >= longest) {
    object.open = true;
    return escape(item);
  }
  object.slots.push_back(unbound_value);
  write(object, object.slots.size() - 1, item);
}

Values Heap::items_of(const Value& value) {
  Values items;
  if (value.is_string()) {
    for (std::size_t place = 0; place < value.text.size(); ++place)
      items.push_back(Value::string(value.text.substr(place, 1)).because(value.reason));
  } else if (!value.is_container() || value.object->open) {
    escape(value);
    return {more_items};
  } else {
    const Object& object = *value.object;
    for (std::size_t slot = 0; slot < object.slots.size(); ++slot) {
      if (object.slots[slot].type == Type::unbound) continue;
      items.push_back((value.is_sequence() ? object.slots : object.keys)[slot].because(value.reason));
      items.back().maybe = object.slots[slot].maybe;
    }
  }
  steps += items.size();
  return items;
}

void Heap::enter_branch() { branches_.push_back({++entered_, changes_.size()}); }

void Heap::leave_branch(bool was_taken) {
  for (std::size_t next = changes_.size(); !was_taken && next > branches_.back().first_change; --next) {
    const Change& change = changes_[next - 1];
    const Value merged = merge(change.before, change.object->slots[change.slot]);
    change.object->slots[change.slot] = merged;
  }
  const auto first = changes_.begin() + static_cast<std::ptrdiff_t>(branches_.back().first_change);
  branches_.pop_back();
  // The branch around this one needs only the changes to what is older than itself.
  const auto is_inner = [&](const Change& change) {
    return branches_.empty() || change.object->born >= branches_.back().number;
  };
  changes_.erase(std::remove_if(first, changes_.end(), is_inner), changes_.end());
}

Value Heap::merge(const Value& one, const Value& other) {
  Value merged = one.type == Type::unbound ? other : one;
  merged.maybe = merged.type != Type::unbound &&
                 (one.maybe || other.maybe || one.type == Type::unbound || other.type == Type::unbound);
  if (one.type == Type::unbound || other.type == Type::unbound || is_same(one, other)) return merged;
  // A change through the merged value would go unseen. For a module, the interpreter notes such names.
  for (const Value& lost : {one, other}) {
    if (lost.type != Type::module) escape(lost);
  }
  return {.maybe = merged.maybe};
}

void Heap::escape(const Value& value) {
  if (value.object == nullptr || value.object->escaped || value.type == Type::function) return;
  for (Values queue{value}; !queue.empty();) {
    const Value next = queue.back();
    queue.pop_back();
    Object& object = *next.object;
    object.escaped = true;
    object.open = object.open || (next.type != Type::tuple && next.type != Type::method);
    for (std::size_t slot = 0; slot < object.slots.size(); ++slot) {
      Value& held = object.slots[slot];
      // Of a module's variables only the plain constants are given up, or nothing more could be followed.
      if (object.is_scope && held.is_constant() && !object.keys[slot].text.starts_with('_'))
        held = {.maybe = held.maybe};
      if (!object.is_scope && held.object != nullptr && !held.object->escaped && held.type != Type::module &&
          held.type != Type::function)
        queue.push_back(held);
    }
  }
}

}  // namespace matrix::imports
