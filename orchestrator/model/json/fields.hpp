#pragma once

// These helpers map structs to JSON for the files of this folder. No file outside the folder includes them.

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>

#include "model/cause.hpp"
#include "model/json.hpp"

template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(ordered_json& json, const std::optional<Value>& value) {
    if (value) json = *value;
  }
  static void from_json(const ordered_json& json, std::optional<Value>& value) {
    value = json.is_null() ? std::nullopt : std::optional(json.get<Value>());
  }
};

/// Where there is no cause, its id is stored as an empty string.
template <>
struct nlohmann::adl_serializer<std::optional<matrix::CauseId>> {
  static void to_json(ordered_json& json, const std::optional<matrix::CauseId>& value) {
    json = matrix::to_string(value);
  }
  static void from_json(const ordered_json& json, std::optional<matrix::CauseId>& value) {
    value = matrix::parse_cause_id(json.get_ref<const std::string&>());
  }
};

namespace matrix {

using Json = nlohmann::ordered_json;

template <class Value>
std::string to_json_text(const Value& value, JsonLayout layout) {
  return Json(value).dump(layout == JsonLayout::indented ? 2 : -1, ' ', false,
                          Json::error_handler_t::replace);
}

/// Parses JSON in linear time, however many keys an object has. The objects in the list under the top-level
/// key `list` are given to `take` as they end, and left out of the result. Throws std::exception.
Json parse_json(std::string_view text, std::string_view list = {},
                const std::function<void(const Json&)>& take = {});

template <class Value>
Value from_json_text(std::string_view text) {
  return parse_json(text).get<Value>();
}

/// Marks a field of MATRIX_JSON whose key must be present when JSON is read.
inline constexpr bool required = true;

/// A field that is computed from the others. It is written, and never read.
struct Derived {
  std::string_view text;
};

/// Writes a member under its key.
struct Write {
  Write(const char* key, Derived derived) : key(key), value(derived.text) {}
  template <class Value>
  Write(const char* key, const Value& member, bool /*is_required*/ = false) : key(key), value(member) {}
  const char* key;
  Json value;
};
/// Moves each field into the JSON object, under its key.
void write_fields(Json& json, std::span<Write> fields);

/// Reads a member from its key.
struct Read {
  Read(const char* key, Derived /*derived*/) : key(key), is_required(false), take([](const Json&) {}) {}
  template <class Value>
  Read(const char* key, Value& member, bool is_required = false)
      : key(key), is_required(is_required), take([&member](const Json& json) { json.get_to(member); }) {}
  const char* key;
  bool is_required;
  /// Stores a JSON value in the member.
  std::function<void(const Json&)> take;
};
/// Reads each field that the JSON object has. Throws if a required key is missing.
void read_fields(const Json& json, std::initializer_list<Read> fields);

}  // namespace matrix

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of types and members.

/// Declares the mapping of a struct that another file of this folder defines.
#define MATRIX_JSON_DECLARE(Type)              \
  void to_json(Json& json, const Type& value); \
  void from_json(const Json& json, Type& value)

/// Maps a struct to `{"key", it.member}` fields. The keys are the stored format; members may be renamed.
#define MATRIX_JSON(Type, ...)                         \
  void to_json(Json& json, const Type& it) {           \
    auto fields = std::to_array<Write>({__VA_ARGS__}); \
    write_fields(json, fields);                        \
  }                                                    \
  void from_json(const Json& json, Type& it) { read_fields(json, {__VA_ARGS__}); }

/// Makes `to_json_text` and `from_json_text` available for a type.
#define MATRIX_JSON_DOCUMENT(Type)                                  \
  template std::string to_json_text<Type>(const Type&, JsonLayout); \
  template Type from_json_text<Type>(std::string_view)
// NOLINTEND(bugprone-macro-parentheses)
