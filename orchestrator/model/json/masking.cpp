#include <set>

#include "model/json/fields.hpp"
#include "text/secrets.hpp"

namespace matrix {
namespace {

/// The keys of names, paths and hashes, by which things are found again. All other strings are text.
bool is_identity(const std::string& key) {
  static const std::set<std::string> keys{
      "id",        "name",          "extension",  "torch",     "python",       "state",         "cause",
      "change",    "recipe",        "ref",        "commit",    "torch_commit", "built_with",    "toolchain",
      "version",   "variant",       "baseline",   "plan",      "only",         "started",       "finished",
      "resolved",  "binary",        "sha256",     "stamp",     "url",          "hashes",        "log",
      "file",      "folder",        "path",       "package",   "roots",        "binaries",      "libraries",
      "loaded",    "entered",       "modules",    "siblings",  "preloaded",    "optional",      "kind",
      "ending",    "owner",         "difference", "last_good", "first_bad",    "first_failing", "undecided",
      "followed",  "row",           "columns",    "pythons",   "uncovered",    "compatibility", "requirement",
      "built_for", "fitting_builds"};
  return keys.contains(key);
}

void mask(const Secrets& secrets, Json& json, const std::string& key) {
  if (json.is_string()) {
    const std::string text = json;
    json = is_identity(key) ? secrets.mask_identity(text) : secrets.mask(text);
    return;
  }
  // The keys of these objects are data.
  const bool inherits = json.is_array() || key == "hashes" || key == "modules" || key == "preloaded";
  if (!json.is_structured()) return;
  for (const auto& item : json.items()) mask(secrets, item.value(), inherits ? key : item.key());
}

}  // namespace

std::string mask_json(const Secrets& secrets, std::string json) {
  if (!secrets.may_be_in(json)) return json;
  Json document = Json::parse(json);
  mask(secrets, document, "");
  return to_json_text(document);
}

}  // namespace matrix
