#include "imports/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

namespace matrix::imports {
namespace {

constexpr auto mutating_methods =
    std::to_array<std::string_view>({"add", "append", "clear", "discard", "extend", "insert", "pop",
                                     "popitem", "remove", "reverse", "setdefault", "sort", "update"});

class EffectFinder {
 public:
  Effects effects;

  void visit(const Node& node) {
    switch (node.kind) {
      case Kind::function:
        return visit_function(node);
      case Kind::global:
        effects.rebound.insert(node.text);
        return;
      case Kind::parameter:
        own_.insert(node.text.substr(node.text.rfind('*') + 1));
        break;
      case Kind::assign:
        std::ranges::for_each(node.children().subspan(1), [&](auto& one) { bind(one); });
        break;
      case Kind::annotated:
      case Kind::augmented:
      case Kind::for_loop:
      case Kind::for_clause:
      case Kind::deletion:
        bind(node[0]);
        break;
      case Kind::call:
        visit_call(node);
        break;
      default:
        break;
    }
    for (const Node& child : node.children()) visit(child);
  }

 private:
  void visit_function(const Node& function) {
    const std::string_view outer_function = std::exchange(function_, function.text);
    auto outer_own = std::exchange(own_, {});
    auto outer_changed = std::exchange(changed_, {});
    for (const Node& child : function.children()) visit(child);
    for (const std::string_view name : changed_) {
      if (!own_.contains(name)) effects.mutated.insert(name);
    }
    function_ = outer_function;
    own_ = std::move(outer_own);
    changed_ = std::move(outer_changed);
  }

  void visit_call(const Node& call) {
    const Node& callee = call[0];
    if (callee.kind == Kind::attribute && std::ranges::count(mutating_methods, callee.text) > 0)
      change(callee[0]);
    if (callee.text != "setattr" || call.count != 4) return;
    assign(call[1], call[2].kind == Kind::string ? call[2].text : "*");
    const bool is_own_module = call[1].kind == Kind::subscript && call[1][1].text == "__name__";
    effects.binds_globals |= is_own_module && is_called_later();
  }

  void bind(const Node& target) {
    if (target.kind == Kind::name) {
      own_.insert(target.text);
    } else if (target.kind == Kind::attribute) {
      assign(target[0], target.text);
    } else if (target.kind == Kind::subscript) {
      change(target[0]);
    } else {
      for (const Node& child : target.children()) bind(child);
    }
  }

  void change(const Node& container) {
    if (container.kind == Kind::subscript) change(container[0]);
    effects.binds_globals |=
        container.kind == Kind::call && container[0].text == "globals" && is_called_later();
    if (container.kind == Kind::name) changed_.insert(container.text);
  }

  void assign(const Node& owner, std::string_view name) {
    const std::string_view last = last_name(owner);
    if (!last.empty() && last != "self") effects.assigned.insert(fmt::format("{}.{}", last, name));
  }

  bool is_called_later() const { return !function_.empty() && function_ != "__getattr__"; }

  std::string_view function_;                     ///< The name of the function that is being visited.
  std::unordered_set<std::string_view> own_;      ///< The local names of the function that is being visited.
  std::unordered_set<std::string_view> changed_;  ///< The names whose contents that function changes.
};

}  // namespace

Effects Effects::of(const Node& root) {
  EffectFinder finder;
  finder.visit(root);
  return std::move(finder.effects);
}

std::string_view last_name(const Node& node) {
  return node.kind == Kind::name || node.kind == Kind::attribute ? node.text : std::string_view();
}

bool is_identifier(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) == 0 &&
         std::ranges::all_of(text, [](char letter) { return is_alnum_or(letter, "_"); });
}

}  // namespace matrix::imports
