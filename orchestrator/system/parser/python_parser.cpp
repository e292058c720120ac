#include "system/parser/python_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "system/parser/converter.hpp"

extern "C" const TSLanguage* tree_sitter_python();

namespace matrix {
namespace {

using Tree = std::unique_ptr<TSTree, decltype(&ts_tree_delete)>;

/// The tree, or null if the parser had to recover from an error, which can take very long.
Tree parse_tree(std::string& source) {
  const std::unique_ptr<TSParser, decltype(&ts_parser_delete)> parser(ts_parser_new(), ts_parser_delete);
  ts_parser_set_language(parser.get(), tree_sitter_python());
  const auto read = [](void* payload, std::uint32_t offset, TSPoint, std::uint32_t* size) {
    const std::string& text = *static_cast<const std::string*>(payload);
    const std::size_t start = std::min<std::size_t>(offset, text.size());
    *size = static_cast<std::uint32_t>(text.size() - start);
    return text.data() + start;
  };
  return {ts_parser_parse_with_options(parser.get(), nullptr, {&source, read, TSInputEncodingUTF8, nullptr},
                                       {nullptr, [](TSParseState* state) { return state->has_error; }}),
          ts_tree_delete};
}

}  // namespace

TSNode Converter::Parts::operator[](std::string_view field) const {
  const auto found = std::ranges::find(children, field, &Child::field);
  return found == children.end() ? TSNode{} : found->node;
}

Converter::Parts Converter::parts_of(TSNode node) {
  Parts parts{node, {}};
  if (ts_node_is_null(node) || ts_node_child_count(node) == 0) return parts;
  parts.children.reserve(4);
  ts_tree_cursor_reset(&cursor_, node);
  for (bool more = ts_tree_cursor_goto_first_child(&cursor_); more;
       more = ts_tree_cursor_goto_next_sibling(&cursor_)) {
    const TSNode child = ts_tree_cursor_current_node(&cursor_);
    const char* field = ts_tree_cursor_current_field_name(&cursor_);
    const bool is_operator = field != nullptr && std::string_view(field).starts_with("operator");
    if (!ts_node_is_extra(child) && (is_operator || ts_node_is_named(child)))
      parts.children.push_back({child, field == nullptr ? "" : field});
  }
  return parts;
}

std::string_view Converter::text_of(TSNode node) const {
  if (ts_node_is_null(node)) return {};
  const std::uint32_t start = ts_node_start_byte(node);
  return std::string_view(syntax_.source).substr(start, ts_node_end_byte(node) - start);
}

std::string_view Converter::keep(std::string_view text) {
  auto* kept = static_cast<char*>(syntax_.memory.allocate(text.size() + 1, 1));
  std::ranges::copy(text, kept);
  return {kept, text.size()};
}

Converter::Node Converter::make(Kind kind, TSNode place, std::string_view text,
                                std::span<const Node> children) {
  Node node{.kind = kind,
            .line = ts_node_start_point(place).row + 1,
            .count = static_cast<std::uint32_t>(children.size()),
            .text = text};
  if (children.empty()) return node;
  auto* kept = static_cast<Node*>(syntax_.memory.allocate(children.size_bytes(), alignof(Node)));
  std::uninitialized_copy(children.begin(), children.end(), kept);
  node.first = kept;
  return node;
}

Converter::Node Converter::all(Kind kind, const Parts& parts) {
  Nodes children;
  children.reserve(parts.children.size());
  for (const Parts::Child& child : parts.children) children.push_back(item(child.node));
  return make(kind, parts.node, {}, children);
}

Converter::Node Converter::convert(TSNode node) {
  static const std::vector<Rule> rules = [] {
    const TSLanguage* language = tree_sitter_python();
    std::vector<Rule> by_symbol(ts_language_symbol_count(language),
                                [](Converter& it, const Parts& parts) { return it.all(Kind::other, parts); });
    for (const Rules& some : {statement_rules(), expression_rules(), operator_rules()}) {
      for (const auto& [type, rule] : some)
        by_symbol[ts_language_symbol_for_name(language, type.data(), type.size(), true)] = rule;
    }
    return by_symbol;
  }();
  if (ts_node_is_null(node)) return {};
  if (++depth_ > depth_limit) throw std::length_error("it is nested too deeply");
  const Node converted = rules.at(ts_node_symbol(node))(*this, parts_of(node));
  --depth_;
  return converted;
}

std::shared_ptr<const imports::Syntax> parse_python(std::string source) {
  auto syntax = std::make_shared<imports::Syntax>();
  if (source.size() > python_file_limit) {
    syntax->error = "it is larger than " + byte_size(python_file_limit);
    return syntax;
  }
  syntax->source = std::move(source);
  const Tree tree = parse_tree(syntax->source);
  if (!tree || ts_node_has_error(ts_tree_root_node(tree.get()))) {
    syntax->error = "it cannot be parsed";
    return syntax;
  }
  try {
    const TSNode root = ts_tree_root_node(tree.get());
    syntax->root = Converter(*syntax, root).convert(root);
    syntax->effects = imports::Effects::of(syntax->root);
  } catch (const std::length_error& error) {
    syntax->error = error.what();
  }
  return syntax;
}

}  // namespace matrix
