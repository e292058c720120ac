#include "model/package.hpp"

#include "model/json/fields.hpp"

namespace matrix {

void to_json(Json& json, const Url& url) { json = url.text(); }
void from_json(const Json& json, Url& url) { url = Url(json.get_ref<const std::string&>()); }

MATRIX_JSON(Package, {"name", it.name, required}, {"version", it.version}, {"url", it.url, required},
            {"sha256", it.sha256}, {"stamp", it.stamp}, {"size", it.size}, {"direct", it.direct},
            {"depends", it.depends}, {"uploaded", it.uploaded})
MATRIX_JSON(Pin, {"packages", it.packages}, {"commit", it.commit}, {"overruled", it.overruled})
MATRIX_JSON(Lock, {"pins", it.pins, required}, {"hashes", it.hashes})

MATRIX_JSON_DOCUMENT(Package);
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
