#pragma once

// How the files of this folder map structs to JSON. Nothing outside it includes this.

#include <nlohmann/json.hpp>
#include <optional>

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

namespace matrix {

using Json = nlohmann::ordered_json;

template <class Value>
std::string to_json_text(const Value& value, JsonLayout layout) {
  return Json(value).dump(layout == JsonLayout::indented ? 2 : -1, ' ', false,
                          Json::error_handler_t::replace);
}

template <class Value>
Value from_json_text(std::string_view text) {
  return Json::parse(text).get<Value>();
}

}  // namespace matrix

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of types and members.
#define MATRIX_JSON_WRITE(field) json[#field] = value.field;
#define MATRIX_JSON_READ(field) \
  if (const auto found = json.find(#field); found != json.end()) found->get_to(value.field);

/// Declares the mapping of a struct that another file of this folder defines.
#define MATRIX_JSON_DECLARE(Type)              \
  void to_json(Json& json, const Type& value); \
  void from_json(const Json& json, Type& value)

/// Maps the named members of a struct to fields of the same names.
#define MATRIX_JSON_FIELDS(Type, ...)                                                                 \
  void to_json(Json& json, const Type& value) { NLOHMANN_JSON_PASTE(MATRIX_JSON_WRITE, __VA_ARGS__) } \
  void from_json(const Json& json, Type& value) { NLOHMANN_JSON_PASTE(MATRIX_JSON_READ, __VA_ARGS__) }

/// Makes `to_json_text` and `from_json_text` available for a type.
#define MATRIX_JSON_DOCUMENT(Type)                                  \
  template std::string to_json_text<Type>(const Type&, JsonLayout); \
  template Type from_json_text<Type>(std::string_view)
// NOLINTEND(bugprone-macro-parentheses)
