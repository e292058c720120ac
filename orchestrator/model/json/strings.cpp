#include "model/json/fields.hpp"

namespace matrix {

std::string map_json_strings(std::string_view json,
                             const std::function<std::string(const std::string&)>& change) {
  return to_json_text(Json::parse(json, [&](int /*depth*/, Json::parse_event_t event, Json& value) {
    if (event == Json::parse_event_t::value && value.is_string()) value = change(value.get<std::string>());
    return true;
  }));
}

}  // namespace matrix
