#pragma once

#include <tuple>

#include "imports/values.hpp"

namespace matrix::imports {

/// Holds the objects of one run, and keeps track of which changes to them are certain.
///
/// Code on a path that may not be taken runs between `enter_branch` and `leave_branch`. It sees its own
/// changes. Afterwards each changed slot holds what is true whether or not the path was taken.
class Heap {
 public:
  template <class T>
  T& make() {
    steps += steps_per_object;
    T& object = std::get<std::deque<T>>(objects_).emplace_back();
    object.born = entered_;
    return object;
  }
  /// A copy of the text that lives as long as the heap.
  std::string_view keep(std::string text);
  /// A string value. A very long string is not known.
  Value string(std::string text);
  /// A tuple, a list or a set of these items. `fields` names the fields of a tuple.
  Value container(Type type, const Values& items, std::string_view fields = {});
  Value dict() { return {.type = Type::dict, .object = &make<Object>()}; }

  /// Sets a variable or an attribute. The name must outlive the heap.
  void bind(Object& scope, std::string_view name, const Value& value);
  /// Sets an entry of a dict. A key that is not known opens the dict.
  void store(Object& dict, const Value& key, const Value& value);
  /// Adds an item to a list or a set.
  void add(const Value& container, const Value& item);
  /// What iterating over a value gives. The last item is `more_items` unless all are known.
  Values items_of(const Value& value);

  void enter_branch();
  /// With `was_taken`, the path turned out to be certain, and its changes stand as they are.
  void leave_branch(bool was_taken = false);
  std::size_t branches() const { return branches_.size(); }
  /// The value of something that holds either of two values.
  Value merge(const Value& one, const Value& other);
  /// Notes that code which is not followed has got hold of a value, and may change all that the value holds.
  void escape(const Value& value);

  std::uint64_t steps = 0;  ///< The work that has been done, which also bounds the memory.

 private:
  struct Change {
    Object* object = nullptr;
    std::size_t slot = 0;
    Value before;
  };
  struct Branch {
    std::size_t number = 0;
    std::size_t first_change = 0;
  };
  static constexpr std::uint64_t steps_per_object = 6;

  void write(Object& object, std::size_t slot, const Value& value);
  void put(Object& object, std::string_view key, const Value& shown, const Value& value);

  std::tuple<std::deque<Object>, std::deque<Module>, std::deque<Function>, std::deque<Class>,
             std::deque<Instance>>
      objects_;
  std::deque<std::string> texts_;
  std::vector<Change> changes_;
  std::vector<Branch> branches_;
  std::size_t entered_ = 0;
};

}  // namespace matrix::imports
