#include "model/json/fields.hpp"

namespace matrix {

void write_fields(Json& json, std::span<Write> fields) {
  for (Write& field : fields) json[field.key] = std::move(field.value);
}

void read_fields(const Json& json, std::initializer_list<Read> fields) {
  for (const Read& field : fields) {
    if (field.is_required || json.contains(field.key)) field.take(json.at(field.key));
  }
}

}  // namespace matrix
