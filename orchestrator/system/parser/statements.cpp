// The part of the Converter that takes statements.

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "system/parser/converter.hpp"

namespace matrix {
namespace {

bool has_type(TSNode node, std::string_view type) {
  return !ts_node_is_null(node) && ts_node_type(node) == type;
}

}  // namespace

Converter::Rules Converter::statement_rules() {
  const Rule block = [](Converter& it, const Parts& parts) { return it.block(parts); };
  const Rule definition = [](Converter& it, const Parts& parts) {
    return it.definition(parts, {Kind::block});
  };
  const Rule global = [](Converter& it, const Parts& parts) {
    Nodes names;
    for (const auto& child : parts.children)
      names.push_back(it.make(Kind::global, child.node, it.text_of(child.node)));
    return it.make(Kind::block, parts.node, {}, names);
  };
  return {{"module", block},
          {"block", block},
          {"function_definition", definition},
          {"class_definition", definition},
          {"global_statement", global},
          {"nonlocal_statement", global},
          {"expression_statement",
           [](Converter& it, const Parts& parts) {
             return parts.children.size() == 1 ? it.convert(parts.at(0)) : it.all(Kind::other, parts);
           }},
          {"assignment", [](Converter& it, const Parts& parts) { return it.assignment(parts); }},
          {"augmented_assignment",
           [](Converter& it, const Parts& parts) {
             const std::string_view sign = it.text_of(parts["operator"]);
             return it.make(Kind::augmented, parts.node, sign.substr(0, sign.size() - 1),
                            {it.convert(parts["left"]), it.convert(parts["right"])});
           }},
          {"import_statement",
           [](Converter& it, const Parts& parts) {
             Nodes names;
             for (const auto& child : parts.children) names.push_back(it.imported(child.node));
             return it.make(Kind::block, parts.node, {}, names);
           }},
          {"import_from_statement",
           [](Converter& it, const Parts& parts) {
             return it.import_from(parts, it.imported(parts["module_name"]).text);
           }},
          {"future_import_statement",
           [](Converter& it, const Parts& parts) { return it.import_from(parts, "__future__"); }},
          {"decorated_definition",
           [](Converter& it, const Parts& parts) {
             Nodes decorators;
             for (const auto& child : parts.children) {
               if (child.field.empty()) decorators.push_back(it.convert(it.parts_of(child.node).at(0)));
             }
             return it.definition(it.parts_of(parts["definition"]),
                                  it.make(Kind::block, parts.node, {}, decorators));
           }},
          {"if_statement", [](Converter& it, const Parts& parts) { return it.if_else(parts); }},
          {"for_statement",
           [](Converter& it, const Parts& parts) {
             return it.make(Kind::for_loop, parts.node, {},
                            {it.convert(parts["left"]), it.convert(parts["right"]), it.convert(parts["body"]),
                             it.body_of(parts["alternative"])});
           }},
          {"while_statement",
           [](Converter& it, const Parts& parts) {
             return it.make(Kind::while_loop, parts.node, {},
                            {it.convert(parts["condition"]), it.convert(parts["body"]),
                             it.body_of(parts["alternative"])});
           }},
          {"try_statement", [](Converter& it, const Parts& parts) { return it.try_except(parts); }},
          {"with_statement", [](Converter& it, const Parts& parts) { return it.with(parts); }},
          {"match_statement", [](Converter& it, const Parts& parts) { return it.match(parts); }},
          {"raise_statement",
           [](Converter& it, const Parts& parts) {
             return it.make(Kind::raise, parts.node, {}, {it.convert(parts.at(0))});
           }},
          {"assert_statement",
           [](Converter& it, const Parts& parts) {
             return it.make(Kind::assertion, parts.node, {}, {it.convert(parts.at(0))});
           }},
          {"return_statement",
           [](Converter& it, const Parts& parts) {
             return it.make(Kind::returns, parts.node, {}, {it.convert(parts.at(0))});
           }},
          {"delete_statement",
           [](Converter& it, const Parts& parts) {
             return it.make(Kind::deletion, parts.node, {}, {it.convert(parts.at(0))});
           }},
          {"break_statement",
           [](Converter& it, const Parts& parts) { return it.make(Kind::breaks, parts.node); }},
          {"continue_statement",
           [](Converter& it, const Parts& parts) { return it.make(Kind::continues, parts.node); }},
          {"pass_statement", [](Converter&, const Parts&) { return Node{}; }},
          // The value of a type alias is evaluated only when it is asked for. The grammar also takes
          // `type(x).name = value` for an alias.
          {"type_alias_statement", [](Converter& it, const Parts& parts) {
             const std::string_view left = it.text_of(parts["left"]);
             return it.make(Kind::assign, parts.node, {},
                            {it.make(Kind::other, parts.node),
                             it.make(Kind::name, parts.node, left.substr(0, left.find('[')))});
           }}};
}

Converter::Node Converter::body_of(TSNode clause) {
  return ts_node_is_null(clause) ? Node{Kind::block} : convert(parts_of(clause).at(0));
}

Converter::Node Converter::block(const Parts& parts) {
  Nodes statements;
  for (const Parts::Child& child : parts.children) {
    const Node statement = convert(child.node);
    if (statement.kind == Kind::block) {
      statements.insert(statements.end(), statement.children().begin(), statement.children().end());
    } else if (statement.is_present() && statement.kind != Kind::string) {
      statements.push_back(statement);
    }
  }
  return make(Kind::block, parts.node, {}, statements);
}

Converter::Node Converter::assignment(const Parts& parts) {
  if (!ts_node_is_null(parts["type"]))
    return make(Kind::annotated, parts.node, {},
                {convert(parts["left"]), convert(parts["type"]), convert(parts["right"])});
  Nodes children{{}, convert(parts["left"])};
  TSNode right = parts["right"];
  while (has_type(right, "assignment")) {
    const Parts inner = parts_of(right);
    children.push_back(convert(inner["left"]));
    right = inner["right"];
  }
  children.front() = convert(right);
  return make(Kind::assign, parts.node, {}, children);
}

Converter::Node Converter::imported(TSNode name) {
  const Parts parts = has_type(name, "aliased_import") ? parts_of(name) : Parts{name, {{name, "name"}}};
  std::string_view text = text_of(parts["name"]);
  if (text.find_first_of(" \t\\") != std::string_view::npos) {
    std::string joined(text);
    std::erase_if(joined, [](char letter) { return contains(" \t\\\r\n", std::string_view(&letter, 1)); });
    text = keep(joined);
  }
  return make(Kind::import, name, text, {convert(parts["alias"])});
}

Converter::Node Converter::import_from(const Parts& parts, std::string_view module) {
  Nodes names;
  for (const Parts::Child& child : parts.children) {
    if (child.field != "module_name") names.push_back(imported(child.node));
  }
  return make(Kind::import_from, parts.node, module, names);
}

Converter::Node Converter::definition(const Parts& parts, Node decorators) {
  const std::string_view name = text_of(parts["name"]);
  if (has_type(parts.node, "class_definition")) {
    const TSNode bases = parts["superclasses"];
    return make(Kind::class_def, parts.node, name,
                {decorators, ts_node_is_null(bases) ? Node{Kind::block} : all(Kind::block, parts_of(bases)),
                 convert(parts["body"])});
  }
  const bool outer_yields = std::exchange(yields_, false);
  Node body = convert(parts["body"]);
  if (has_type(parts.node, "lambda"))
    body = make(Kind::block, parts.node, {}, {make(Kind::returns, parts.node, {}, {body})});
  Node function = make(Kind::function, parts.node, name,
                       {decorators, parameters(parts["parameters"]), convert(parts["return_type"]), body});
  function.is_async = text_of(parts.node).starts_with("async");
  function.is_generator = std::exchange(yields_, outer_yields);
  return function;
}

Converter::Node Converter::parameters(TSNode list) {
  if (ts_node_is_null(list)) return {Kind::block};
  Nodes all;
  for (const Parts::Child& child : parts_of(list).children) {
    if (has_type(child.node, "positional_separator")) continue;
    const bool is_plain = !std::string_view(ts_node_type(child.node)).ends_with("parameter");
    const Parts parts = is_plain ? Parts{child.node, {child}} : parts_of(child.node);
    all.push_back(make(Kind::parameter, child.node, text_of(parts.at(0)),
                       {convert(parts["value"]), convert(parts["type"])}));
  }
  return make(Kind::block, list, {}, all);
}

Converter::Node Converter::if_else(const Parts& parts) {
  Nodes children{convert(parts["condition"]), convert(parts["consequence"])};
  Node otherwise{Kind::block};
  for (const Parts::Child& child : parts.children) {
    if (has_type(child.node, "else_clause")) otherwise = body_of(child.node);
    if (!has_type(child.node, "elif_clause")) continue;
    const Parts clause = parts_of(child.node);
    children.push_back(convert(clause["condition"]));
    children.push_back(convert(clause["consequence"]));
  }
  children.push_back(otherwise);
  return make(Kind::if_else, parts.node, {}, children);
}

Converter::Node Converter::try_except(const Parts& parts) {
  Nodes children{convert(parts["body"]), {Kind::block}, {Kind::block}};
  for (const Parts::Child& child : parts.children) {
    if (has_type(child.node, "else_clause")) children[1] = body_of(child.node);
    if (has_type(child.node, "finally_clause")) children[2] = body_of(child.node);
    if (has_type(child.node, "except_clause") || has_type(child.node, "except_group_clause"))
      children.push_back(handler(parts_of(child.node)));
  }
  return make(Kind::try_except, parts.node, {}, children);
}

Converter::Node Converter::handler(const Parts& parts) {
  Nodes types;
  std::string_view name;
  for (std::size_t place = 0; place + 1 < parts.children.size(); ++place) {
    const TSNode child = parts.at(place);
    const Parts pattern = has_type(child, "as_pattern") ? parts_of(child) : Parts{child, {{child, {}}}};
    types.push_back(convert(pattern.at(0)));
    if (pattern.children.size() > 1) name = text_of(pattern["alias"]);
  }
  return make(Kind::handler, parts.node, name,
              {types.empty() ? Node{} : make(Kind::tuple, parts.node, {}, types),
               convert(parts.children.back().node)});
}

Converter::Node Converter::with(const Parts& parts) {
  Parts items = parts_of(parts.at(0));
  std::ranges::reverse(items.children);
  if (items.children.size() > depth_limit / 4) throw std::length_error("it is nested too deeply");
  Node body = convert(parts["body"]);
  for (const Parts::Child& one : items.children) {
    TSNode value = parts_of(one.node)["value"];
    if (has_type(value, "parenthesized_expression")) value = parts_of(value).at(0);
    const Parts pattern = has_type(value, "as_pattern") ? parts_of(value) : Parts{value, {{value, {}}}};
    const TSNode target = pattern["alias"];
    const Node bound = ts_node_is_null(target) ? Node{} : convert(parts_of(target).at(0));
    body = make(Kind::block, parts.node, {},
                {make(Kind::with, parts.node, {}, {convert(pattern.at(0)), bound, body})});
  }
  return body;
}

void Converter::bind_names(TSNode pattern, Nodes& targets, int depth) {
  if (depth > depth_limit) throw std::length_error("it is nested too deeply");
  const Parts parts = parts_of(pattern);
  if (has_type(pattern, "identifier")) targets.push_back(convert(pattern));
  if (has_type(pattern, "dotted_name") && parts.children.size() > 1) return;
  // A class's name and the name of one of its fields bind nothing.
  const bool skips_first = has_type(pattern, "class_pattern") || has_type(pattern, "keyword_pattern");
  for (std::size_t place = skips_first ? 1 : 0; place < parts.children.size(); ++place)
    bind_names(parts.at(place), targets, depth + 1);
}

Converter::Node Converter::match(const Parts& parts) {
  Nodes children{convert(parts["subject"])};
  for (const Parts::Child& one : parts_of(parts["body"]).children) {
    const Parts clause = parts_of(one.node);
    Nodes binding{make(Kind::other, one.node)};
    for (const Parts::Child& child : clause.children) {
      if (child.field.empty()) bind_names(child.node, binding, 0);
    }
    children.push_back(make(Kind::block, one.node, {},
                            {make(Kind::assign, one.node, {}, binding), convert(clause["consequence"])}));
  }
  return make(Kind::match, parts.node, {}, children);
}

}  // namespace matrix
