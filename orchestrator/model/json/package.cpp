#include "model/package.hpp"

#include "model/json/fields.hpp"

namespace matrix {

MATRIX_JSON_FIELDS(Package, name, version, url, sha256, stamp, size, direct, depends)
MATRIX_JSON_FIELDS(Pin, packages, commit, overruled)
MATRIX_JSON_FIELDS(Lock, pins, hashes)

MATRIX_JSON_DOCUMENT(Pin);
MATRIX_JSON_DOCUMENT(Lock);

CondaAnswer parse_conda_answer(std::string_view json) {
  Json document = Json::parse(json, nullptr, false);
  CondaAnswer answer;
  if (!document.is_object()) return answer;
  answer.message = document.value("message", "");
  for (const Json& entry : document["log_history"]) answer.message += entry.value("message", "") + "\n";
  // Only FETCH has the URLs in all three programs, and only LINK the order.
  for (const Json& linked : Json(document["actions"]["LINK"])) {
    for (const Json& fetched : document["actions"]["FETCH"]) {
      if (fetched.at("name") == linked.at("name")) answer.packages.push_back(fetched.get<Package>());
    }
  }
  return answer;
}

Strings parse_conda_files(std::string_view json) { return Json::parse(json).at("files").get<Strings>(); }

}  // namespace matrix
