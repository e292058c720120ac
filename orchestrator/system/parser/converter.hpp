#pragma once

#include <tree_sitter/api.h>

#include "imports/syntax.hpp"

namespace matrix {

/// Turns tree-sitter's tree of a Python file into the smaller tree of imports/syntax.hpp. Throws
/// std::length_error for a tree that is nested too deeply.
class Converter {
 public:
  using Node = imports::Node;
  using Kind = imports::Kind;

  Converter(imports::Syntax& syntax, TSNode root) : syntax_(syntax), cursor_(ts_tree_cursor_new(root)) {}
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() { ts_tree_cursor_delete(&cursor_); }

  /// Converts any node. A null node becomes `absent`.
  Node convert(TSNode node);

 private:
  /// A node of tree-sitter's with its children, less comments and the punctuation that has no field.
  struct Parts {
    struct Child {
      TSNode node;
      std::string_view field;
    };
    TSNode node;
    std::vector<Child> children;

    /// The first child in that field, or at that place; null if there is none.
    TSNode operator[](std::string_view field) const;
    TSNode at(std::size_t place) const { return place < children.size() ? children[place].node : TSNode{}; }
  };
  using Nodes = std::vector<Node>;
  using Rule = Node (*)(Converter&, const Parts&);
  using Rules = std::vector<std::pair<std::string_view, Rule>>;

  static Rules statement_rules();
  static Rules expression_rules();
  static Rules operator_rules();

  Parts parts_of(TSNode node);
  std::string_view text_of(TSNode node) const;
  std::string_view keep(std::string_view text);
  Node make(Kind kind, TSNode place, std::string_view text, std::span<const Node> children);
  Node make(Kind kind, TSNode place, std::string_view text = {}, std::initializer_list<Node> children = {}) {
    return make(kind, place, text, std::span(children));
  }
  /// A node whose children are all the children of `parts`.
  Node all(Kind kind, const Parts& parts);
  /// The body of an `else` or `finally` clause, which may be null.
  Node body_of(TSNode clause);

  Node block(const Parts& parts);
  Node assignment(const Parts& parts);
  Node imported(TSNode name);
  Node import_from(const Parts& parts, std::string_view module);
  Node definition(const Parts& parts, Node decorators);
  Node parameters(TSNode list);
  Node if_else(const Parts& parts);
  Node try_except(const Parts& parts);
  Node handler(const Parts& parts);
  Node with(const Parts& parts);
  Node match(const Parts& parts);
  void bind_names(TSNode pattern, Nodes& targets, int depth);

  Node item(TSNode node);
  Node call(const Parts& parts);
  Node string(const Parts& parts);
  Node literal(TSNode content, bool is_raw, bool is_formatted);
  Node slice(const Parts& parts);
  Node comparison(const Parts& parts);
  Node comprehension(const Parts& parts, std::string_view kind);

  static constexpr int depth_limit = 200;

  imports::Syntax& syntax_;
  TSTreeCursor cursor_;
  int depth_ = 0;
  bool yields_ = false;  ///< The function that is being converted has a `yield`.
};

}  // namespace matrix
