#include <set>

#include "model/json/fields.hpp"
#include "text/secrets.hpp"

namespace matrix {
namespace {

/// The keys of names, paths and hashes, by which things are found again. All other strings are text.
bool is_identity(const std::string& key) {
  static const std::set<std::string> keys{
      "id",         "name",          "extension",     "torch",     "python",
      "state",      "cause",         "change",        "recipe",    "ref",
      "commit",     "torch_commit",  "torch_version", "date",      "built_with",
      "toolchain",  "version",       "variant",       "baseline",  "plan",
      "only",       "started",       "finished",      "resolved",  "binary",
      "sha256",     "stamp",         "url",           "hashes",    "log",
      "file",       "folder",        "path",          "package",   "roots",
      "binaries",   "libraries",     "loaded",        "entered",   "modules",
      "siblings",   "preloaded",     "optional",      "kind",      "ending",
      "owner",      "difference",    "last_good",     "first_bad", "first_failing",
      "undecided",  "followed",      "row",           "columns",   "pythons",
      "uncovered",  "compatibility", "requirement",   "built_for", "fitting_builds",
      "depends_on", "failed_tests",  "tests",         "pins",      "indexes",
      "find_links"};
  return keys.contains(key);
}

/// Collects the names of packages, rows and columns. They are printed in any case, so no part of one is
/// secret.
void declare_names(const Json& json, const std::string& key, Secrets& secrets) {
  static const std::set<std::string> keys{"extension", "package", "recipe", "torch", "install"};
  if (json.is_string() && keys.contains(key)) {
    const auto& text = json.get_ref<const std::string&>();
    secrets.declare(text.substr(0, text.find_first_of(" /:")));
  }
  if (!json.is_structured()) return;
  for (const auto& item : json.items())
    declare_names(item.value(), json.is_array() ? key : item.key(), secrets);
}

void mask(const Secrets& secrets, Json& json, const std::string& key) {
  if (json.is_string()) {
    const std::string text = json;
    json = key == "command" || key == "install" ? secrets.mask_command(text)
           : is_identity(key)                   ? secrets.mask_identity(text)
                                                : secrets.mask(text);
    return;
  }
  // A cause's advice ends with its command, which is masked as a command.
  std::string fix = json.is_object() && json.contains("command") ? json.value("fix", "") : "";
  const std::string command = fix.empty() ? "" : json.value("command", "");
  // The keys of these objects are data.
  const bool inherits = json.is_array() || key == "hashes" || key == "modules" || key == "preloaded";
  if (!json.is_structured()) return;
  for (const auto& item : json.items()) mask(secrets, item.value(), inherits ? key : item.key());
  if (command.empty() || !fix.ends_with(command)) return;
  fix.resize(fix.size() - command.size());
  json["fix"] = secrets.mask(fix) + secrets.mask_command(command);
}

}  // namespace

std::string mask_json(const Secrets& secrets, std::string json) {
  if (!secrets.may_be_in(json)) return json;
  Json document = parse_json(json);
  Secrets of_document = secrets;
  declare_names(document, "", of_document);
  mask(of_document, document, "");
  return to_json_text(document);
}

}  // namespace matrix
