#include "model/bisection.hpp"

#include "model/json/shared.hpp"

namespace matrix {

MATRIX_JSON_DECLARE(Cell);

void to_json(Json& json, const Trial& value) {
  json = {{"name", value.name},       {"judgement", to_string(value.judgement)}, {"checked", value.checked},
          {"subject", value.subject}, {"torch_commit", value.torch_commit},      {"cell", value.cell}};
}

void to_json(Json& json, const Bisection& value) {
  NLOHMANN_JSON_PASTE(MATRIX_JSON_WRITE, last_good, first_bad, undecided, followed, torch_range, problem,
                      candidates, tried)
}

template std::string to_json_text<Bisection>(const Bisection&, JsonLayout);

}  // namespace matrix
