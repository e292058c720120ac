#include "model/json/fields.hpp"
#include "text/secrets.hpp"

namespace matrix {

std::string mask_json(const Secrets& secrets, std::string json) {
  if (!secrets.may_be_in(json)) return json;
  return to_json_text(Json::parse(json, [&](int /*depth*/, Json::parse_event_t event, Json& value) {
    if (event == Json::parse_event_t::value && value.is_string())
      value = secrets.mask(value.get<std::string>());
    return true;
  }));
}

}  // namespace matrix
