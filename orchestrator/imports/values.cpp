#include "imports/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "packages/version.hpp"

namespace matrix::imports {
namespace {

constexpr int nesting_limit = 8;

template <class T>
int order_of(const T& left, const T& right) {
  return left < right ? -1 : right < left ? 1 : 0;
}

std::optional<double> number_of(const Value& value) {
  if (value.is_integer()) return static_cast<double>(value.number);
  if (value.type == Type::real) return std::strtod(std::string(value.text).c_str(), nullptr);
  return std::nullopt;
}

/// The version that `torch.__version__` takes the other side of a comparison for.
std::optional<Version> version_of(const Value& value) {
  if (value.is_string() || value.type == Type::version) return Version::parse(value.text);
  if (!value.is_sequence() || !value.object->is_exact()) return std::nullopt;
  Strings parts;
  for (const Value& part : value.object->slots) parts.push_back(text_of(part).value_or("?"));
  return Version::parse(join(parts, "."));
}

std::optional<int> version_order(const Value& left, const Value& right) {
  const bool is_loose =
      (left.type == Type::version && left.number == 1) || (right.type == Type::version && right.number == 1);
  if (is_loose) {
    // Where the numbers are equal, a loose version has rules of its own.
    const auto [mine, theirs] = std::pair(release_of(left.text), release_of(right.text));
    const auto [one, other] = std::ranges::mismatch(mine, theirs);
    return one == mine.end() || other == theirs.end() ? std::nullopt : std::optional(order_of(*one, *other));
  }
  if (left.type != right.type && left.type != Type::torch_version && right.type != Type::torch_version)
    return std::nullopt;
  const auto [mine, theirs] = std::pair(version_of(left), version_of(right));
  return mine && theirs ? std::optional(order_of(*mine, *theirs)) : std::nullopt;
}

bool is_versioned(const Value& value) {
  return value.type == Type::version || value.type == Type::torch_version;
}

std::optional<int> order(const Value& left, const Value& right, int depth = 0) {
  if (is_versioned(left) || is_versioned(right)) return version_order(left, right);
  if (const auto [mine, theirs] = std::pair(number_of(left), number_of(right)); mine && theirs)
    return order_of(*mine, *theirs);
  if (left.type != right.type || depth > nesting_limit) return std::nullopt;
  if (left.type == Type::string) return order_of(left.text, right.text);
  if (!left.is_sequence() || !left.object->is_exact() || !right.object->is_exact()) return std::nullopt;
  const Values& mine = left.object->slots;
  const Values& theirs = right.object->slots;
  for (std::size_t place = 0; place < std::min(mine.size(), theirs.size()); ++place) {
    if (const std::optional<int> step = order(mine[place], theirs[place], depth + 1); step != 0) return step;
  }
  return order_of(mine.size(), theirs.size());
}

std::optional<bool> equals(const Value& left, const Value& right) {
  if (const std::optional<int> step = order(left, right)) return *step == 0;
  if (!left.is_known() || !right.is_known() || left.type == Type::instance || right.type == Type::instance)
    return std::nullopt;
  if (left.type == Type::none || right.type == Type::none) return left.type == right.type;
  const auto is_simple = [](const Value& value) {
    return value.type >= Type::boolean && value.type <= Type::string;
  };
  return is_simple(left) && is_simple(right) ? std::optional(false) : std::nullopt;
}

std::optional<bool> identical(const Value& left, const Value& right) {
  if (!left.is_known() || !right.is_known()) return std::nullopt;
  if (left.type != right.type) return false;
  if (left.type == Type::none || left.type == Type::boolean) return left.number == right.number;
  return left.object != nullptr && left.object == right.object ? std::optional(true) : std::nullopt;
}

std::optional<bool> is_in(const Value& item, const Value& container) {
  if (container.is_string() && item.is_string()) return contains(container.text, item.text);
  if (!container.is_container() || container.object->open) return std::nullopt;
  if (!container.is_sequence()) {
    const std::optional<std::string> key = key_of(item);
    if (!key) return std::nullopt;
    const Value& entry = container.object->get(*key);
    return entry.maybe ? std::nullopt : std::optional(entry.type != Type::unbound);
  }
  std::optional<bool> found = false;
  for (const Value& slot : container.object->slots) {
    const std::optional<bool> same = equals(item, slot);
    if (same == true && !slot.maybe) return true;
    if (same != false) found.reset();
  }
  return found;
}

std::optional<bool> negated(std::optional<bool> flag) { return flag ? std::optional(!*flag) : flag; }

}  // namespace

const Value& Object::get(std::string_view key) const {
  const auto found = index.find(key);
  return found == index.end() ? unbound_value : slots[found->second];
}

bool Object::is_exact() const { return !open && std::ranges::none_of(slots, &Value::maybe); }

Value Arguments::get(std::size_t place, std::string_view name, const Value& otherwise) const {
  if (place < positional.size()) return positional[place];
  const auto found = std::ranges::find(named, name, [](const auto& one) { return one.first; });
  if (found != named.end()) return found->second;
  return is_exact ? otherwise : Value();
}

std::optional<bool> truth(const Value& value) {
  if (const std::optional<double> number = number_of(value)) return *number != 0;
  if (value.is_string()) return !value.text.empty();
  if (value.type == Type::unknown && value.number != 0) return value.number > 0;
  if (!value.is_known() || value.type == Type::instance || value.type == Type::class_object)
    return std::nullopt;
  if (!value.is_container()) return value.type != Type::none;
  const Object& object = *value.object;
  if (object.open) return std::nullopt;
  if (std::ranges::any_of(object.slots,
                          [](const Value& slot) { return slot.type != Type::unbound && !slot.maybe; }))
    return true;
  return object.is_exact() ? std::optional(false) : std::nullopt;
}

std::optional<bool> compare(const Value& left, std::string_view sign, const Value& right) {
  if (sign == "==") return equals(left, right);
  if (sign == "!=") return negated(equals(left, right));
  if (sign == "is") return identical(left, right);
  if (sign == "is not") return negated(identical(left, right));
  if (sign == "in") return is_in(left, right);
  if (sign == "not in") return negated(is_in(left, right));
  const std::optional<int> step = order(left, right);
  if (!step) return std::nullopt;
  return *step == 0 ? sign.ends_with('=') : (*step < 0) == sign.starts_with('<');
}

bool is_same(const Value& left, const Value& right) {
  return left.type == right.type && left.number == right.number && left.object == right.object &&
         left.text == right.text;
}

std::optional<std::string> text_of(const Value& value) {
  switch (value.type) {
    case Type::none:
      return "None";
    case Type::boolean:
      return value.number != 0 ? "True" : "False";
    case Type::integer:
      return std::to_string(value.number);
    default:
      return value.is_constant() ? std::optional(std::string(value.text)) : std::nullopt;
  }
}

std::optional<std::string> key_of(const Value& value) {
  if (value.is_string()) return std::string(value.text);
  if (value.is_integer()) return fmt::format("\1{}", value.number);
  if (value.type == Type::none) return "\1";
  if (value.type != Type::tuple || !value.object->is_exact()) return std::nullopt;
  std::string key = "\2";
  for (const Value& item : value.object->slots) {
    const std::optional<std::string> part = item.type == Type::tuple ? std::nullopt : key_of(item);
    if (!part) return std::nullopt;
    key += *part + '\2';
  }
  return key;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::vector<std::int64_t> release_of(std::string_view version) {
  std::vector<std::int64_t> numbers;
  for (const std::string& part : split(version.substr(0, version.find_first_not_of("0123456789.")), '.')) {
    if (const std::optional<std::int64_t> number = parse_integer(part)) numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace matrix::imports
