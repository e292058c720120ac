#include "services/project_files/lock_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <regex>
#include <set>

#include "services/project_files/pylock.hpp"
#include "services/project_files/toml_file.hpp"

namespace matrix {
namespace {

/// uv.lock's mark of the project itself, and of the other members of its workspace.
bool is_member(TomlView entry) { return entry["source"]["editable"] || entry["source"]["virtual"]; }

/// pylock.toml has the project itself as the folder in which the lock lies.
bool is_own_folder(TomlView entry) { return toml_text(entry["directory"]["path"]) == "."; }

/// Replaces each test such as `'gpu' in extras` by a comparison that always has its outcome. The variable is
/// a set of names, and no text to search.
std::string with_members_decided(std::string marker, const std::string& variable, const Strings& members) {
  if (!contains(marker, variable)) return marker;
  const std::regex test(R"(['"]([^'"]*)['"]\s*(not\s+)?in\s+)" + variable + R"(\b)");
  for (std::smatch found; std::regex_search(marker, found, test);) {
    const bool is_member = std::ranges::count(members, normal_name(found.str(1)), normal_name) > 0;
    marker = found.prefix().str() + (is_member == found[2].matched ? "'a' == 'b'" : "'a' == 'a'") +
             found.suffix().str();
  }
  return marker;
}

}  // namespace

struct LockFile::Document {
  TomlPointer source;
  const fs::path& file = source->file;
  const toml::table& root = source->root;
  bool is_uv = false;
  std::vector<TomlView> entries;

  std::string where(TomlView node) const { return source->where(node); }

  /// uv refuses to install extras or groups together that its project declares to conflict.
  void refuse_conflicts(const Strings& extras) const {
    for (const TomlView conflict : toml_items(root["conflicts"])) {
      Strings both;
      for (const TomlView item : toml_items(conflict)) {
        const std::string name = toml_text(item["extra"]) + toml_text(item["group"]);
        if (contains(extras, name)) append_once(both, name);
      }
      if (both.size() > 1) source->fail(conflict, join(both, " and ") + " conflict; check one at a time");
    }
  }

  Packages wheels_of(TomlView entry) const {
    std::vector<TomlView> files = toml_items(entry["wheels"]);
    if (entry["archive"]) files.push_back(entry["archive"]);
    Packages wheels;
    const std::string registry = toml_text(entry["source"]["registry"]);
    for (const TomlView wheel : files) {
      const std::string path =
          wheel["filename"] ? toml_text(entry["source"]["path"]) : toml_text(wheel["path"]);
      const fs::path local = (fs::absolute(file).parent_path() / registry / path).lexically_normal();
      const std::string hash = toml_text(wheel["hash"]);
      wheels.push_back({.name = normal_name(toml_text(entry["name"])),
                        .version = toml_text(entry["version"]),
                        .url = wheel["url"] ? Url(toml_text(wheel["url"])) : Url::of_path(local.string()),
                        .sha256 = hash.starts_with("sha256:") ? hash.substr(hash.find(':') + 1)
                                                              : toml_text(wheel["hashes"]["sha256"]),
                        .size = wheel["size"].value_or(std::uint64_t{0})});
    }
    return wheels;
  }

  Packages torch_wheels() const {
    Packages wheels;
    for (const TomlView entry : entries) {
      if (toml_text(entry["name"]) == "torch")
        std::ranges::move(wheels_of(entry), std::back_inserter(wheels));
    }
    return wheels;
  }

  /// Both formats speak of extras in their markers, in ways that no requirement does.
  bool holds(TomlView owner, const Platform& platform, const Strings& extras) const {
    std::string text = toml_text(owner["marker"]);
    if (text.empty()) return true;
    Strings groups = extras;
    for (const TomlView group : toml_items(root["default-groups"])) groups.push_back(toml_text(group));
    for (const std::string& extra : extras) {
      for (const std::string& word : split(text, '\'')) {
        if (matches_any({"extra-*-" + extra, "group-*-" + extra}, word))
          text = replace_all(text, fmt::format("'{}'", word), "''");
      }
    }
    text = with_members_decided(with_members_decided(text, "extras", extras), "dependency_groups", groups);
    const std::optional<Marker> marker = Marker::parse(text);
    if (!marker)
      throw BadInput(
          fmt::format("{}: '{}' is not a marker", where(owner["marker"]), toml_text(owner["marker"])));
    return marker->holds(platform) != false;
  }

  /// uv.lock is a graph for all platforms, which is walked from the project.
  std::vector<TomlView> reached(const Platform& platform, const Strings& extras) const {
    std::vector<TomlView> found;
    std::vector<TomlView> edges = toml_items(root["manifest"]["requirements"]);
    std::set<std::pair<const toml::node*, std::string>> seen;
    const auto enter = [&](TomlView entry, const std::string& extra) {
      if (!seen.emplace(entry.node(), extra).second) return;
      if (extra.empty()) found.push_back(entry);
      for (const TomlView list :
           {extra.empty() ? entry["dependencies"] : entry["optional-dependencies"][extra],
            entry["dev-dependencies"][extra]})
        std::ranges::copy(toml_items(list), std::back_inserter(edges));
    };
    for (const TomlView entry : entries) {
      if (!is_member(entry)) continue;
      for (const Strings& list : {Strings{"", "dev"}, extras}) {
        for (const std::string& extra : list) enter(entry, extra);
      }
    }
    std::map<std::string, std::vector<TomlView>> by_name;
    for (const TomlView entry : entries) by_name[normal_name(toml_text(entry["name"]))].push_back(entry);
    // `enter` adds edges as we go.
    for (std::size_t next = 0; next < edges.size();) {
      const TomlView edge = edges[next++];
      if (!holds(edge, platform, extras)) continue;
      bool is_listed = false;
      for (const TomlView entry : by_name[normal_name(toml_text(edge["name"]))]) {
        if ((edge["version"] && toml_text(edge["version"]) != toml_text(entry["version"])) ||
            (edge["source"] &&
             toml_text(edge["source"]["registry"]) != toml_text(entry["source"]["registry"])))
          continue;
        is_listed = true;
        enter(entry, "");
        for (const TomlView extra : toml_items(edge["extra"])) enter(entry, toml_text(extra));
      }
      if (!is_listed)
        throw BadInput(fmt::format("{}: the lock has no entry for this dependency, {}; run `uv lock`",
                                   where(edge), toml_text(edge["name"])));
    }
    return found;
  }

  std::vector<TomlView> chosen(const Platform& platform, const Strings& extras) const {
    if (is_uv) return reached(platform, extras);
    std::vector<TomlView> found;
    std::ranges::copy_if(entries, std::back_inserter(found),
                         [&](TomlView entry) { return holds(entry, platform, extras); });
    return found;
  }

  Strings all_extras() const {
    Strings names;
    for (const TomlView entry : entries) {
      if (!is_member(entry)) continue;
      append(names, toml_keys(entry["optional-dependencies"]));
      append(names, toml_keys(entry["dev-dependencies"]));
    }
    for (const char* key : {"extras", "dependency-groups"}) {
      for (const TomlView name : toml_items(root[key])) names.push_back(toml_text(name));
    }
    return names;
  }
};

LockFile::LockFile(std::shared_ptr<const TomlFile> source) {
  auto document = std::make_shared<Document>(Document{std::move(source)});
  const fs::path& file = document->file;
  const toml::table& root = document->root;
  document->is_uv = root["version"].is_integer() && root.contains("package");
  if (document->is_uv ? root["version"] != 1 : !toml_text(root["lock-version"]).starts_with("1."))
    throw BadInput(file.string() + " has a version of its format that this matrix does not know");
  document->entries = toml_items(root[document->is_uv ? "package" : "packages"]);
  for (const TomlView entry : document->entries) {
    if (toml_text(entry["name"]).empty()) throw BadInput(document->where(entry) + ": a package has no name");
  }
  document_ = std::move(document);
}

Strings LockFile::add_command() const { return document_->is_uv ? Strings{"uv", "add"} : Strings(); }

MachineSpec LockFile::machine() const {
  return machine_of_platforms(platforms_of(document_->torch_wheels()));
}

std::string LockFile::python(const std::string& preferred, const Machine& machine) const {
  const Specifier allowed =
      Specifier::parse(toml_text(document_->root["requires-python"])).value_or(Specifier());
  return choose_python(preferred, allowed, document_->torch_wheels(), machine);
}

Strings LockFile::extras() const { return document_->all_extras(); }

DeclaredSet LockFile::select(const Machine& machine, const std::string& python, const Strings& extras) const {
  const Document& lock = *document_;
  const Platform platform = machine.with_python(newest_patch(python));
  lock.refuse_conflicts(extras);
  DeclaredSet selection;
  selection.requirements.no_deps = true;
  ResolvedSet& result = selection.locked;
  const std::vector<TomlView> entries = lock.chosen(platform, extras);
  for (const TomlView entry : entries) {
    const Packages wheels = lock.wheels_of(entry);
    const std::string name = toml_text(entry["name"]);
    const Package* best = best_wheel(wheels, platform);
    // A wheel for a newer glibc shows what is wrong better than none.
    if (best == nullptr) best = best_wheel(wheels, {platform.cpu, "", platform.python, platform.system});
    if (best != nullptr) {
      result.wheels.push_back(*best);
    } else if (!wheels.empty() && !entry["sdist"] && !entry["archive"]) {
      result.unpublished.push_back(
          {fmt::format("{}=={}", name, toml_text(entry["version"])),
           {State::unavailable, fmt::format("{}: it has no wheel for Python {} on {}", lock.where(entry),
                                            python, machine.platform().text())}});
    } else if (!is_member(entry) && !is_own_folder(entry)) {
      result.add_unreadable(
          {normal_name(name), toml_text(entry["version"]), Url(toml_text(entry["sdist"]["url"]))},
          lock.where(entry));
    }
  }
  return selection;
}

}  // namespace matrix
