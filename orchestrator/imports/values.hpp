#pragma once

#include <deque>
#include <unordered_map>

#include "imports/import_set.hpp"
#include "model/imports.hpp"

namespace matrix::imports {

enum class Type : std::uint8_t {
  unbound,  ///< The content of a variable or an entry that does not exist.
  unknown,  ///< A `number` of 1 or -1 says that the value is at least known to be true or false.
  /// Something of the standard library or of `packaging`, under its dotted name. Only a few such names are
  /// understood. The others are not known, except that they run none of the set's code.
  library,
  none,
  boolean,
  integer,
  real,  ///< A floating-point number, as Python prints it.
  string,
  torch_version,  ///< A string that compares as a version, as `torch.__version__` does.
  version,        ///< A parsed version. `number` is 1 for distutils' looser kind.
  path,           ///< A `pathlib.Path`, or an entry of `os.scandir`.
  tuple,          ///< Its text may name its fields, with spaces between them.
  list,
  set,
  dict,
  module,
  function,
  class_object,
  instance,
  method  ///< A function with its `self`, or a method of a string or a container under its name.
};

struct Object;
struct Module;

/// What is known of a Python value. Its text and its object belong to the interpreter or to a `Syntax`.
struct Value {
  Type type = Type::unknown;
  bool maybe = false;  ///< The variable, item or entry that holds the value may not exist.
  std::int64_t number = 0;
  std::string_view text;
  Object* object = nullptr;
  /// The version or the missing name that the value was derived from, which explains a `raise` that it leads
  /// to.
  const ImportFault* reason = nullptr;

  static Value of(bool flag) { return {.type = Type::boolean, .number = flag ? 1 : 0}; }
  static Value of(std::optional<bool> flag) { return flag ? of(*flag) : Value(); }
  static Value integer(std::int64_t number) { return {.type = Type::integer, .number = number}; }
  static Value string(std::string_view text) { return {.type = Type::string, .text = text}; }
  static Value library(std::string_view name) { return {.type = Type::library, .text = name}; }

  bool is_known() const { return type > Type::library; }
  bool is_string() const { return type == Type::string || type == Type::torch_version; }
  bool is_integer() const { return type == Type::integer || type == Type::boolean; }
  bool is_constant() const { return type >= Type::none && type <= Type::path; }
  bool is_sequence() const { return type == Type::tuple || type == Type::list; }
  bool is_container() const { return type >= Type::tuple && type <= Type::dict; }
  /// The same value as it is read out of its variable, item or entry.
  Value present() const {
    Value copy = *this;
    copy.maybe = false;
    return copy;
  }
  /// The same value with that reason, unless it has one.
  Value because(const ImportFault* other) const {
    Value copy = *this;
    if (reason == nullptr) copy.reason = other;
    return copy;
  }
};
using Values = std::vector<Value>;

constexpr Value none_value{.type = Type::none};
constexpr Value unbound_value{.type = Type::unbound};
/// Stands for any number of items that are not known.
constexpr Value more_items{.maybe = true};

/// Anything that holds values: a list, a set, a dict, a scope, a class or an instance.
struct Object {
  Values slots;
  Values keys;  ///< The key of each slot; empty for a list.
  std::unordered_map<std::string_view, std::size_t> index;
  /// Code that was not followed may have changed the object. A scope may then have more names, and nothing is
  /// known of what any other object holds.
  bool open = false;
  std::size_t born = 0;     ///< How many branches had been entered when the object was made.
  Object* outer = nullptr;  ///< The scope around a scope.
  bool is_scope = false;
  bool escaped = false;  ///< `Heap::escape` has been through the object.

  /// The value under a key; unbound if there is none.
  const Value& get(std::string_view key) const;
  /// Whether the contents are known item by item.
  bool is_exact() const;
};

/// An exception that some path is known to raise.
struct Error {
  Value type;
  const ImportFault* fault = nullptr;
  /// The place of the `raise` or the `assert`; null for the error of a failed import or look-up.
  const Module* module = nullptr;
  std::uint32_t line = 0;
};
using Errors = std::vector<Error>;

/// The kinds of exception that code which was not followed may raise, as bits.
enum Risk : unsigned { no_risk = 0, import_risk = 1, library_risk = 2, source_risk = 4, any_risk = 7 };

struct Module : Object {
  std::string_view name;
  std::string_view package;  ///< Where the module's relative imports start.
  const Distribution* owner = nullptr;
  ModuleFile file;
  const Syntax* syntax = nullptr;  ///< Set if the module's code is followed.
  bool running = false;
  bool postpones_annotations = false;
  bool makes_modules = false;  ///< The module may have submodules that are no files.
  Errors errors;               ///< What importing the module raises on some paths.
  unsigned risk = no_risk;
};

struct Class;

struct Function : Object {
  /// How the function is bound when it is read from a class or an instance.
  enum class Binding { to_instance, to_class, to_nothing, property };
  const Node* code = nullptr;
  Module* module = nullptr;
  Class* owner = nullptr;  ///< The class in whose body the function is defined.
  Binding binding = Binding::to_instance;
};

struct Class : Object {
  std::string_view name;
  Values bases;
  /// The class has at most one base, and that is plain too. So its attributes and instances are understood.
  bool is_plain = false;
};

struct Instance : Object {
  Class* type = nullptr;
};

/// The arguments of a call.
struct Arguments {
  Values positional;
  std::vector<std::pair<std::string_view, Value>> named;
  bool is_exact = true;  ///< False if `*` or `**` adds arguments that are not known.

  /// The argument at that place or with that name; `otherwise` if the call has none.
  Value get(std::size_t place, std::string_view name = {}, const Value& otherwise = unbound_value) const;
};

/// Whether a value is true; empty if that is not known.
std::optional<bool> truth(const Value& value);
/// Compares as Python's operator `sign` does, which may be "<", "==", "is not", "in" and so on. Empty if the
/// outcome is not known.
std::optional<bool> compare(const Value& left, std::string_view sign, const Value& right);
/// Whether nothing that is known tells two values apart.
bool is_same(const Value& left, const Value& right);
/// What `str` gives; empty if that is not known.
std::optional<std::string> text_of(const Value& value);
/// The text under which a dict or a set keeps this key; empty if the key is not known.
std::optional<std::string> key_of(const Value& value);
/// The whole number that a text spells in decimal digits, if it does.
std::optional<std::int64_t> parse_integer(std::string_view text);
/// The numbers at the start of a version: 2, 8 and 0 of "2.8.0+cpu".
std::vector<std::int64_t> release_of(std::string_view version);

}  // namespace matrix::imports
