// The part of the Converter that takes expressions.

#include <algorithm>
#include <optional>

#include "system/parser/converter.hpp"

namespace matrix {
namespace {

/// The text of a string without its escapes. Empty if it has one that names and versions have no use for.
std::optional<std::string> unescaped(std::string_view text) {
  constexpr std::string_view escapes = "\\'\"nt";
  constexpr std::string_view meanings = "\\'\"\n\t";
  std::string result;
  for (std::size_t place = 0; place < text.size(); ++place) {
    if (text[place] != '\\') {
      result += text[place];
      continue;
    }
    const std::size_t escape = ++place < text.size() ? escapes.find(text[place]) : std::string_view::npos;
    if (escape == std::string_view::npos) return std::nullopt;
    result += meanings[escape];
  }
  return result;
}

}  // namespace

Converter::Rules Converter::expression_rules() {
  const Rule first = [](Converter& it, const Parts& parts) { return it.convert(parts.at(0)); };
  const Rule tuple = [](Converter& it, const Parts& parts) { return it.all(Kind::tuple, parts); };
  const Rule list = [](Converter& it, const Parts& parts) { return it.all(Kind::list, parts); };
  const Rule starred = [](Converter& it, const Parts& parts) { return it.all(Kind::starred, parts); };
  const Rule number = [](Converter& it, const Parts& parts) {
    return it.make(Kind::number, parts.node, it.text_of(parts.node));
  };
  const Rule constant = [](Converter& it, const Parts& parts) {
    return it.make(Kind::constant, parts.node, it.text_of(parts.node));
  };
  return {{"parenthesized_expression", first},
          {"type", first},
          {"if_clause", first},
          {"tuple", tuple},
          {"expression_list", tuple},
          {"pattern_list", tuple},
          {"list", list},
          {"list_pattern", list},
          {"list_splat", starred},
          {"list_splat_pattern", starred},
          {"integer", number},
          {"float", number},
          {"true", constant},
          {"false", constant},
          {"none", constant},
          {"tuple_pattern",
           [](Converter& it, const Parts& parts) {
             const bool is_tuple = parts.children.size() != 1 || contains(it.text_of(parts.node), ",");
             return is_tuple ? it.all(Kind::tuple, parts) : it.convert(parts.at(0));
           }},
          {"identifier",
           [](Converter& it, const Parts& parts) {
             return it.make(Kind::name, parts.node, it.text_of(parts.node));
           }},
          {"attribute",
           [](Converter& it, const Parts& parts) {
             return it.make(Kind::attribute, parts.at(1), it.text_of(parts.at(1)), {it.convert(parts.at(0))});
           }},
          {"member_type",
           [](Converter& it, const Parts& parts) {
             return it.make(Kind::other, parts.node, {}, {it.convert(parts.at(0))});
           }},
          {"call", [](Converter& it, const Parts& parts) { return it.call(parts); }},
          {"keyword_argument",
           [](Converter& it, const Parts& parts) {
             return it.make(Kind::keyword, parts.node, it.text_of(parts["name"]),
                            {it.convert(parts["value"])});
           }},
          {"dictionary_splat",
           [](Converter& it, const Parts& parts) { return it.all(Kind::double_starred, parts); }},
          {"string", [](Converter& it, const Parts& parts) { return it.string(parts); }},
          {"concatenated_string",
           [](Converter& it, const Parts& parts) { return it.all(Kind::formatted, parts); }},
          {"set", [](Converter& it, const Parts& parts) { return it.all(Kind::set, parts); }},
          {"dictionary", [](Converter& it, const Parts& parts) { return it.all(Kind::dict, parts); }},
          {"pair", [](Converter& it, const Parts& parts) { return it.all(Kind::pair, parts); }},
          {"subscript",
           [](Converter& it, const Parts& parts) {
             if (parts.children.size() == 2) return it.all(Kind::subscript, parts);
             const Parts indexes{parts.node, {parts.children.begin() + 1, parts.children.end()}};
             return it.make(Kind::subscript, parts.node, {},
                            {it.convert(parts.at(0)), it.all(Kind::tuple, indexes)});
           }},
          {"slice", [](Converter& it, const Parts& parts) { return it.slice(parts); }}};
}

Converter::Rules Converter::operator_rules() {
  return {
      {"binary_operator",
       [](Converter& it, const Parts& parts) {
         return it.make(Kind::binary, parts.node, it.text_of(parts["operator"]),
                        {it.convert(parts["left"]), it.convert(parts["right"])});
       }},
      {"boolean_operator",
       [](Converter& it, const Parts& parts) {
         return it.make(Kind::logical, parts.node, it.text_of(parts["operator"]),
                        {it.convert(parts["left"]), it.convert(parts["right"])});
       }},
      {"unary_operator",
       [](Converter& it, const Parts& parts) {
         return it.make(Kind::unary, parts.node, it.text_of(parts["operator"]),
                        {it.convert(parts["argument"])});
       }},
      {"not_operator",
       [](Converter& it, const Parts& parts) {
         return it.make(Kind::unary, parts.node, "not", {it.convert(parts["argument"])});
       }},
      {"comparison_operator", [](Converter& it, const Parts& parts) { return it.comparison(parts); }},
      {"conditional_expression",
       [](Converter& it, const Parts& parts) { return it.all(Kind::conditional, parts); }},
      {"lambda", [](Converter& it, const Parts& parts) { return it.definition(parts, {Kind::block}); }},
      {"named_expression", [](Converter& it, const Parts& parts) { return it.all(Kind::walrus, parts); }},
      {"list_comprehension",
       [](Converter& it, const Parts& parts) { return it.comprehension(parts, "list"); }},
      {"set_comprehension", [](Converter& it, const Parts& parts) { return it.comprehension(parts, "set"); }},
      {"dictionary_comprehension",
       [](Converter& it, const Parts& parts) { return it.comprehension(parts, "dict"); }},
      {"generator_expression",
       [](Converter& it, const Parts& parts) { return it.comprehension(parts, "generator"); }},
      {"for_in_clause",
       [](Converter& it, const Parts& parts) {
         return parts.children.size() == 2
                    ? it.all(Kind::for_clause, parts)
                    : it.make(Kind::for_clause, parts.node, {},
                              {it.convert(parts["left"]), it.make(Kind::other, parts.node)});
       }},
      {"yield", [](Converter& it, const Parts& parts) {
         it.yields_ = true;
         const bool from =
             ts_node_child_count(parts.node) > 1 && it.text_of(ts_node_child(parts.node, 1)) == "from";
         return it.make(Kind::yield, parts.node, from ? "from" : "", {it.convert(parts.at(0))});
       }}};
}

// The grammar may read `*a.b` as `(*a).b`, which must still count as any number of items.
Converter::Node Converter::item(TSNode node) {
  const Node converted = convert(node);
  const bool is_misread = text_of(node).starts_with('*') && converted.kind != Kind::starred &&
                          converted.kind != Kind::double_starred;
  return is_misread ? make(Kind::starred, node, {}, {make(Kind::other, node)}) : converted;
}

Converter::Node Converter::call(const Parts& parts) {
  Nodes children{convert(parts["function"])};
  const TSNode arguments = parts["arguments"];
  if (std::string_view(ts_node_type(arguments)) == "argument_list") {
    for (const Parts::Child& child : parts_of(arguments).children) children.push_back(item(child.node));
  } else {
    children.push_back(convert(arguments));
  }
  return make(Kind::call, parts.node, {}, children);
}

Converter::Node Converter::literal(TSNode content, bool is_raw, bool is_formatted) {
  std::string_view text = text_of(content);
  if (std::ranges::any_of(text, [](unsigned char letter) { return letter > 127 || letter == '\r'; }))
    return make(Kind::other, content);
  if (!is_raw && text.find('\\') != std::string_view::npos) {
    const std::optional<std::string> plain = unescaped(text);
    if (!plain) return make(Kind::other, content);
    text = keep(*plain);
  }
  if (is_formatted && text.find_first_of("{}") != std::string_view::npos)
    text = keep(replace_all(replace_all(std::string(text), "{{", "{"), "}}", "}"));
  return make(Kind::string, content, text);
}

Converter::Node Converter::string(const Parts& parts) {
  const std::string prefix = lower(std::string(text_of(parts.at(0))));
  Nodes pieces;
  for (std::size_t place = 1; place + 1 < parts.children.size(); ++place) {
    const TSNode piece = parts.at(place);
    if (std::string_view(ts_node_type(piece)) != "interpolation") {
      pieces.push_back(literal(piece, contains(prefix, "r"), contains(prefix, "f")));
      continue;
    }
    const TSNode value = parts_of(piece)["expression"];
    const bool is_plain = text_of(piece).size() == text_of(value).size() + 2;
    pieces.push_back(is_plain ? convert(value) : make(Kind::other, piece, {}, {convert(value)}));
  }
  if (prefix.find_first_of("bt") != std::string::npos) return make(Kind::other, parts.node, {}, pieces);
  if (pieces.empty()) return make(Kind::string, parts.node);
  return pieces.size() == 1 && pieces.front().kind == Kind::string
             ? pieces.front()
             : make(Kind::formatted, parts.node, {}, pieces);
}

Converter::Node Converter::slice(const Parts& parts) {
  Nodes bounds(3);
  std::size_t colons = 0;
  for (std::uint32_t place = 0; place < ts_node_child_count(parts.node); ++place) {
    const TSNode child = ts_node_child(parts.node, place);
    if (!ts_node_is_named(child)) {
      ++colons;
    } else if (!ts_node_is_extra(child)) {
      bounds.at(colons) = convert(child);
    }
  }
  return make(Kind::slice, parts.node, {}, bounds);
}

Converter::Node Converter::comparison(const Parts& parts) {
  Nodes children;
  std::string_view sign;
  for (const Parts::Child& child : parts.children) {
    if (child.field == "operators") {
      sign = ts_node_type(child.node);
    } else if (children.empty()) {
      children.push_back(convert(child.node));
    } else {
      children.push_back(make(Kind::keyword, child.node, sign, {convert(child.node)}));
    }
  }
  return make(Kind::comparison, parts.node, {}, children);
}

Converter::Node Converter::comprehension(const Parts& parts, std::string_view kind) {
  Node node = all(Kind::comprehension, parts);
  node.text = kind;
  return node;
}

}  // namespace matrix
