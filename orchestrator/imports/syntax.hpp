#pragma once

#include <cstdint>
#include <memory_resource>
#include <span>
#include <unordered_set>

#include "text/text.hpp"

namespace matrix::imports {

/// The kinds of node in a syntax tree. A comment gives the node's text in quotes, and then its children. A
/// child that the source leaves out is `absent`.
enum class Kind : std::uint8_t {
  absent,
  block,        ///< statements
  assign,       ///< value, targets
  annotated,    ///< target, annotation, value
  augmented,    ///< "+" target, value
  import,       ///< "a.b" the name after `as`
  import_from,  ///< "..a.b" an `import` for each name, which may be "*"
  function,     ///< "name" decorators, parameters, annotation of the result, body
  parameter,    ///< "name", "*name", "**name" or "*"; default, annotation
  class_def,    ///< "name" decorators, arguments, body
  if_else,      ///< a test and a body for `if` and for each `elif`, then the body of `else`
  for_loop,     ///< target, values, body, else
  while_loop,   ///< test, body, else
  try_except,   ///< body, else, finally, handlers
  handler,      ///< "name" type, body
  with,         ///< manager, target, body
  match,        ///< subject, then a block for each case that starts by binding the case's names
  raise,        ///< exception
  assertion,    ///< test
  returns,      ///< value
  deletion,     ///< target
  global,       ///< "name", also for `nonlocal`
  breaks,
  continues,
  name,            ///< "name"
  attribute,       ///< "name" owner
  call,            ///< callee, arguments
  keyword,         ///< "name" value
  starred,         ///< value
  double_starred,  ///< value
  string,          ///< "text", always ASCII
  formatted,       ///< the parts of an f-string, or of literals that stand side by side
  number,          ///< "1.5"
  constant,        ///< "True", "False" or "None"
  tuple,           ///< items
  list,            ///< items
  set,             ///< items
  dict,            ///< a `pair` or a `double_starred` for each entry
  pair,            ///< key, value
  subscript,       ///< owner, index
  slice,           ///< start, stop, step
  binary,          ///< "+" left, right
  unary,           ///< "-" or "not" operand
  logical,         ///< "and" or "or" left, right
  comparison,      ///< left, then a `keyword` with the operator as its text for each further operand
  conditional,     ///< value, test, other value
  comprehension,   ///< "list", "set", "dict" or "generator" element, clauses
  for_clause,      ///< target, values
  walrus,          ///< target, value
  yield,           ///< value; "from" for `yield from`
  other            ///< An expression whose value is not known. Its children are evaluated.
};

/// One node of a syntax tree. It points into the `Syntax` that holds it.
struct Node {
  Kind kind = Kind::absent;
  bool is_async = false;      ///< The node is a function that is defined with `async`.
  bool is_generator = false;  ///< The node is a function that yields.
  std::uint32_t line = 0;
  std::uint32_t count = 0;
  const Node* first = nullptr;
  std::string_view text;

  std::span<const Node> children() const { return {first, count}; }
  const Node& operator[](std::size_t place) const { return first[place]; }
  bool is_present() const { return kind != Kind::absent; }
};

/// What the functions of a file may change when they are called from code that is not followed.
struct Effects {
  std::unordered_set<std::string_view> rebound;  ///< The names in `global` and `nonlocal` statements.
  /// The names of lists, sets and dicts that a function changes without having made them.
  std::unordered_set<std::string_view> mutated;
  /// "jit.script" for each assignment to an attribute such as `torch.jit.script`, anywhere in the file. It is
  /// "jit.*" where `setattr` is given a name that the source does not spell out.
  std::unordered_set<std::string> assigned;
  /// A function other than `__getattr__` binds such names in its own module, through `globals()` or
  /// `sys.modules`.
  bool binds_globals = false;

  static Effects of(const Node& root);
};

/// A parsed Python file.
struct Syntax {
  std::string source;
  std::string error;  ///< Why the file could not be parsed; empty if it could.
  Node root{Kind::block};
  Effects effects;
  std::pmr::monotonic_buffer_resource memory;  ///< Holds the nodes, and the texts that `source` lacks.
};

/// The last name of `a` or `a.b.c`; empty for any other expression.
std::string_view last_name(const Node& node);
/// Whether the text is a Python identifier in ASCII.
bool is_identifier(std::string_view text);

}  // namespace matrix::imports
