// The part of the Interpreter that knows the methods and fields of strings, versions, paths and containers.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "imports/interpreter.hpp"
#include "packages/version.hpp"

namespace matrix::imports {
namespace {

using Pieces = std::vector<std::string_view>;

Pieces split_at(std::string_view text, std::string_view separator, std::int64_t most, bool from_right) {
  Pieces pieces;
  for (std::size_t at = 0; most-- != 0 && (at = from_right ? text.rfind(separator) : text.find(separator)) !=
                                              std::string_view::npos;) {
    const std::pair sides(text.substr(0, at), text.substr(at + separator.size()));
    pieces.push_back(from_right ? sides.second : sides.first);
    text = from_right ? sides.first : sides.second;
  }
  pieces.push_back(text);
  if (from_right) std::ranges::reverse(pieces);
  return pieces;
}

std::string_view stripped(std::string_view text, std::string_view method, std::string_view letters) {
  if (method != "rstrip") text.remove_prefix(std::min(text.find_first_not_of(letters), text.size()));
  return method == "lstrip" ? text : text.substr(0, text.find_last_not_of(letters) + 1);
}

/// `format.format(...)`, for fields that are empty, a number or a name.
std::optional<std::string> brace_format(std::string_view format, const Arguments& given) {
  std::string text;
  for (std::size_t next = 0, open = 0; (open = format.find('{')) != std::string_view::npos;) {
    const std::size_t close = format.find('}');
    if (close < open || close == std::string_view::npos) return std::nullopt;
    const std::string_view field = format.substr(open + 1, close - open - 1);
    const std::size_t place =
        field.empty() ? next++ : static_cast<std::size_t>(parse_integer(field).value_or(-1));
    const std::optional<std::string> value = text_of(given.get(place, field));
    if (!value) return std::nullopt;
    text += std::string(format.substr(0, open)) + *value;
    format.remove_prefix(close + 1);
  }
  return contains(format, "}") ? std::nullopt : std::optional(text + std::string(format));
}

Value version_field(std::string_view version, std::string_view name, Heap& heap) {
  const std::vector<std::int64_t> numbers = release_of(version);
  const std::optional<Version> parsed = Version::parse(version);
  if (numbers.empty() || !parsed || contains(version, "!")) return {};
  const Strings parts{"major", "minor", "micro"};
  if (const auto place = static_cast<std::size_t>(std::ranges::find(parts, name) - parts.begin());
      place < parts.size())
    return Value::integer(place < numbers.size() ? numbers[place] : 0);
  if (name == "base_version") return heap.string(fmt::format("{}", fmt::join(numbers, ".")));
  if (name == "public") return heap.string(public_version(version));
  if (name == "is_prerelease") return Value::of(parsed->is_prerelease());
  if (name == "is_devrelease") return Value::of(contains(public_version(version), "dev"));
  if (name != "release") return {};
  Values items;
  std::ranges::transform(numbers, std::back_inserter(items), Value::integer);
  return heap.container(Type::tuple, items);
}

Value path_field(std::string_view path, std::string_view name) {
  const std::size_t slash = path.rfind('/');
  const std::string_view last = path.substr(slash + 1);
  const std::size_t dot = last.rfind('.') == 0 ? last.size() : std::min(last.rfind('.'), last.size());
  if (name == "parent" && slash != 0) return {.type = Type::path, .text = path.substr(0, slash)};
  if (name == "path") return Value::string(path);
  if (name == "name") return Value::string(last);
  if (name == "stem") return Value::string(last.substr(0, dot));
  return name == "suffix" ? Value::string(last.substr(dot)) : Value();
}

}  // namespace

bool Interpreter::has_method(const Value& owner, std::string_view name) {
  static const std::map<Type, Strings> methods{
      {Type::string,
       {"split", "rsplit", "partition", "rpartition", "startswith", "endswith", "strip", "lstrip", "rstrip",
        "lower", "upper", "replace", "join", "format", "isdigit"}},
      {Type::path, {"resolve", "absolute", "is_file", "is_dir", "iterdir", "glob"}},
      {Type::list, {"append", "extend", "copy"}},
      {Type::set, {"add", "update", "copy", "union"}},
      {Type::dict, {"get", "keys", "values", "items", "update", "setdefault", "copy"}}};
  const auto found = methods.find(owner.is_string() ? Type::string : owner.type);
  return found != methods.end() && contains(found->second, name);
}

Value Interpreter::field(const Value& owner, std::string_view name) {
  Value value;
  if (owner.type == Type::version && owner.number == 0) value = version_field(owner.text, name, heap_);
  if (owner.type == Type::path) value = path_field(owner.text, name);
  if (owner.type == Type::tuple) {
    const Strings fields = split(owner.text, ' ');
    const auto found = std::ranges::find(fields, name);
    if (found != fields.end()) return owner.object->slots[static_cast<std::size_t>(found - fields.begin())];
  }
  if (value.is_known()) return value;
  heap_.escape(owner);
  unknown(library_risk);
  return owner.is_constant() ? Value::library("str()") : Value();
}

Interpreter::Result Interpreter::string_method(const Value& owner, std::string_view name,
                                               const Arguments& given) {
  const std::string_view text = owner.text;
  const Value first = given.get(0, "sep");
  const std::size_t count = given.positional.size();
  if (owner.type == Type::path) {
    if (name == "resolve" || name == "absolute") return owner;
    if (name == "iterdir" || (name == "glob" && first.is_string() && !contains(first.text, "/")))
      return heap_.container(Type::list, list_folder(text, name == "glob" ? std::string(first.text) : "*"));
    return text.ends_with(".py") && name.starts_with("is_") &&
                   !list_folder(text.substr(0, text.rfind('/')), file_name(text)).front().maybe
               ? Value::of(name == "is_file")
               : Value();
  }
  if (name == "format") {
    std::optional<std::string> made = brace_format(text, given);
    return made ? heap_.string(std::move(*made)) : Value();
  }
  if (name == "lower" || name == "upper") {
    std::string made(text);
    for (char& letter : made)
      letter = static_cast<char>(name == "lower" ? std::tolower(letter) : std::toupper(letter));
    return heap_.string(std::move(made));
  }
  if (name == "isdigit")
    return Value::of(!text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos);
  if (name.ends_with("strip") && (count == 0 || first.is_string()))
    return Value::string(stripped(text, name, count == 0 ? " \t\n" : first.text));
  if (name == "join" || name.ends_with("with")) {
    Strings parts;
    const ImportFault* reason = nullptr;
    for (const Value& item : first.is_string() && name != "join" ? Values{first} : heap_.items_of(first)) {
      if (!item.is_string() || item.maybe || count != 1) return Value();
      parts.emplace_back(item.text);
      reason = item.because(reason).reason;
    }
    if (name == "join") return heap_.string(join(parts, text)).because(reason);
    return Value::of(std::ranges::any_of(parts, [&](const std::string& part) {
      return name == "startswith" ? text.starts_with(part) : text.ends_with(part);
    }));
  }
  if (!first.is_string() || first.text.empty()) return std::nullopt;
  if (name == "replace")
    return count == 2 && given.positional[1].is_string()
               ? heap_.string(replace_all(std::string(text), first.text, given.positional[1].text))
               : Value();
  const bool is_split = name.ends_with("split");
  const Value most = is_split ? given.get(1, "maxsplit", Value::integer(-1)) : Value::integer(1);
  if (!most.is_integer()) return std::nullopt;
  Pieces pieces = split_at(text, first.text, most.number, name.starts_with('r'));
  if (!is_split)
    pieces = pieces.size() == 2    ? Pieces{pieces[0], first.text, pieces[1]}
             : name == "partition" ? Pieces{text, "", ""}
                                   : Pieces{"", "", text};
  Values items;
  std::ranges::transform(pieces, std::back_inserter(items), Value::string);
  return heap_.container(is_split ? Type::list : Type::tuple, items);
}

void Interpreter::update(const Value& dict, const Value& entries) {
  for (const Value& item : heap_.items_of(entries)) {
    const std::optional<std::string> key = key_of(item);
    const bool is_pair = entries.type != Type::dict && item.is_sequence() && item.object->is_exact() &&
                         item.object->slots.size() == 2;
    Value value = is_pair                             ? item.object->slots[1]
                  : entries.type == Type::dict && key ? entries.object->get(*key)
                                                      : Value();
    value.maybe = item.maybe;
    heap_.store(*dict.object,
                is_pair                      ? item.object->slots[0]
                : entries.type == Type::dict ? item
                                             : Value(),
                value);
  }
}

Interpreter::Result Interpreter::container_method(const Value& owner, std::string_view name,
                                                  const Arguments& given) {
  const Value first = given.get(0);
  if (name == "copy" || name == "union") {
    const Value copy = owner.type == Type::dict ? heap_.dict() : heap_.container(owner.type, {});
    Arguments all = given;
    all.positional.insert(all.positional.begin(), owner);
    container_method(copy, "update", all);
    return copy;
  }
  if (name == "append" || name == "add") {
    if (given.positional.size() != 1) return std::nullopt;
    heap_.add(owner, first);
    return none_value;
  }
  if (name == "extend" || name == "update") {
    for (const Value& source : given.positional) {
      if (owner.type == Type::dict) update(owner, source);
      for (const Value& item : owner.type == Type::dict ? Values() : heap_.items_of(source))
        heap_.add(owner, item);
    }
    for (const auto& [key, value] : given.named) heap_.bind(*owner.object, key, value);
    return none_value;
  }
  if (name == "get" || name == "setdefault") {
    const std::optional<bool> has = compare(first, "in", owner);
    const Value otherwise = given.get(1, {}, none_value);
    if (has == true) return item_at(owner, first);
    if (name == "setdefault" && has == false) heap_.store(*owner.object, first, otherwise);
    if (has) return otherwise;
    if (name == "setdefault") return std::nullopt;
    if (otherwise.type != Type::module) heap_.escape(otherwise);
    heap_.escape(item_at(owner, first));
    return Value();
  }
  Values items = heap_.items_of(owner);
  for (Value& item : items) {
    const std::optional<std::string> key = key_of(item);
    if (name == "keys" || !key) continue;
    const Value value = owner.object->get(*key);
    const bool maybe = item.maybe;
    item = name == "values" ? value : heap_.container(Type::tuple, {item.present(), value.present()});
    item.maybe = maybe;
  }
  return heap_.container(Type::list, items);
}

}  // namespace matrix::imports
