#include "services/project_files/lock_file.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <map>
#include <regex>
#include <set>

#include "packages/wheel_name.hpp"
#include "services/project_files/pylock.hpp"
#include "system/files/text_file.hpp"

namespace matrix {
namespace {

using View = toml::node_view<const toml::node>;

std::string text_of(View node) { return node.value_or(std::string()); }

std::vector<View> items_of(View node) {
  std::vector<View> items;
  for (std::size_t i = 0; node[i]; ++i) items.push_back(node[i]);
  return items;
}

Strings keys_of(View node) {
  Strings keys;
  if (const toml::table* table = node.as_table()) {
    for (const auto& [key, value] : *table) keys.emplace_back(key.str());
  }
  return keys;
}

/// uv.lock's mark of the project itself, and of the other members of its workspace.
bool is_member(View entry) { return entry["source"]["editable"] || entry["source"]["virtual"]; }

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
  fs::path file;
  toml::table root;
  bool is_uv = false;
  std::vector<View> entries;

  std::string where(View node) const {
    return fmt::format("{}:{}", file.string(), node.node()->source().begin.line);
  }

  Packages wheels_of(View entry) const {
    std::vector<View> files = items_of(entry["wheels"]);
    if (entry["archive"]) files.push_back(entry["archive"]);
    Packages wheels;
    const std::string registry = text_of(entry["source"]["registry"]);
    for (const View wheel : files) {
      const std::string path = wheel["filename"] ? text_of(entry["source"]["path"]) : text_of(wheel["path"]);
      const fs::path local = (fs::absolute(file).parent_path() / registry / path).lexically_normal();
      const std::string hash = text_of(wheel["hash"]);
      wheels.push_back({.name = normal_name(text_of(entry["name"])),
                        .version = text_of(entry["version"]),
                        .url = wheel["url"] ? Url(text_of(wheel["url"])) : Url::of_path(local.string()),
                        .sha256 = hash.starts_with("sha256:") ? hash.substr(hash.find(':') + 1)
                                                              : text_of(wheel["hashes"]["sha256"]),
                        .size = wheel["size"].value_or(std::uint64_t{0})});
    }
    return wheels;
  }

  Packages torch_wheels() const {
    Packages wheels;
    for (const View entry : entries) {
      if (text_of(entry["name"]) == "torch") std::ranges::move(wheels_of(entry), std::back_inserter(wheels));
    }
    return wheels;
  }

  /// Both formats speak of extras in their markers, in ways that no requirement does.
  bool holds(View owner, const Platform& platform, const Strings& extras) const {
    std::string text = text_of(owner["marker"]);
    if (text.empty()) return true;
    Strings groups = extras;
    for (const View group : items_of(root["default-groups"])) groups.push_back(text_of(group));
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
          fmt::format("{}: '{}' is not a marker", where(owner["marker"]), text_of(owner["marker"])));
    return marker->holds(platform) != false;
  }

  /// uv.lock is a graph for all platforms, which is walked from the project.
  std::vector<View> reached(const Platform& platform, const Strings& extras) const {
    std::vector<View> found;
    std::vector<View> edges = items_of(root["manifest"]["requirements"]);
    std::set<std::pair<const toml::node*, std::string>> seen;
    const auto enter = [&](View entry, const std::string& extra) {
      if (!seen.emplace(entry.node(), extra).second) return;
      if (extra.empty()) found.push_back(entry);
      for (const View list : {extra.empty() ? entry["dependencies"] : entry["optional-dependencies"][extra],
                              entry["dev-dependencies"][extra]})
        std::ranges::copy(items_of(list), std::back_inserter(edges));
    };
    for (const View entry : entries) {
      if (!is_member(entry)) continue;
      for (const Strings& list : {Strings{"", "dev"}, extras}) {
        for (const std::string& extra : list) enter(entry, extra);
      }
    }
    std::map<std::string, std::vector<View>> by_name;
    for (const View entry : entries) by_name[normal_name(text_of(entry["name"]))].push_back(entry);
    // `enter` adds edges as we go.
    for (std::size_t next = 0; next < edges.size();) {
      const View edge = edges[next++];
      if (!holds(edge, platform, extras)) continue;
      bool is_listed = false;
      for (const View entry : by_name[normal_name(text_of(edge["name"]))]) {
        if ((edge["version"] && text_of(edge["version"]) != text_of(entry["version"])) ||
            (edge["source"] && text_of(edge["source"]["registry"]) != text_of(entry["source"]["registry"])))
          continue;
        is_listed = true;
        enter(entry, "");
        for (const View extra : items_of(edge["extra"])) enter(entry, text_of(extra));
      }
      if (!is_listed)
        throw BadInput(fmt::format("{}: the lock has no entry for this dependency, {}; run `uv lock`",
                                   where(edge), text_of(edge["name"])));
    }
    return found;
  }

  std::vector<View> chosen(const Platform& platform, const Strings& extras) const {
    if (is_uv) return reached(platform, extras);
    std::vector<View> found;
    std::ranges::copy_if(entries, std::back_inserter(found),
                         [&](View entry) { return holds(entry, platform, extras); });
    return found;
  }

  Strings all_extras() const {
    Strings names;
    for (const View entry : entries) {
      if (!is_member(entry)) continue;
      append(names, keys_of(entry["optional-dependencies"]));
      append(names, keys_of(entry["dev-dependencies"]));
    }
    for (const char* key : {"extras", "dependency-groups"}) {
      for (const View name : items_of(root[key])) names.push_back(text_of(name));
    }
    return names;
  }
};

bool LockFile::is_lock(const fs::path& file) {
  const std::string name = lower(file.filename());
  return matches_any({"*.toml", "*.lock", "uv.lock.*", "pylock*.toml.*"}, name) &&
         !name.starts_with("requirements");
}

LockFile::LockFile(const fs::path& file) {
  auto document = std::make_shared<Document>(Document{file});
  try {
    document->root = toml::parse(read_text_file(file, set_file_limit));
  } catch (const toml::parse_error& fault) {
    throw BadInput(fmt::format("{}:{}: {}", file.string(), fault.source().begin.line, fault.description()));
  }
  const toml::table& root = document->root;
  document->is_uv = root["version"].is_integer() && root.contains("package");
  if (!document->is_uv && !root.contains("lock-version")) {
    throw BadInput(fmt::format(
        "{} is neither a pylock.toml nor a uv.lock; export it as one of these or as a requirements.txt",
        file.string()));
  }
  if (document->is_uv ? root["version"] != 1 : !text_of(root["lock-version"]).starts_with("1."))
    throw BadInput(file.string() + " has a version of its format that this matrix does not know");
  document->entries = items_of(root[document->is_uv ? "package" : "packages"]);
  for (const View entry : document->entries) {
    if (text_of(entry["name"]).empty()) throw BadInput(document->where(entry) + ": a package has no name");
  }
  document_ = std::move(document);
}

std::vector<PlatformName> LockFile::platforms() const {
  std::vector<PlatformName> found;
  for (const Package& wheel : document_->torch_wheels()) {
    const auto name = WheelName::parse(wheel.url.file());
    if (name && !name->tag.platform().empty()) found.push_back(name->tag.platform());
  }
  return found;
}

std::string LockFile::python(const std::string& preferred, const Machine& machine) const {
  const Packages torches = document_->torch_wheels();
  const Specifier allowed =
      Specifier::parse(text_of(document_->root["requires-python"])).value_or(Specifier());
  Strings versions;
  for (const Package& wheel : torches) {
    if (const auto name = WheelName::parse(wheel.url.file())) versions.push_back(name->tag.only_python());
  }
  std::ranges::sort(
      versions, [](const std::string& left, const std::string& right) { return version_less(right, left); });
  versions.insert(versions.begin(), preferred);
  Platform platform = machine.with_python("");
  platform.glibc.clear();
  for (const std::string& version : versions) {
    platform.python = version;
    if ((allowed.admits(version) || allowed.admits(newest_patch(version))) &&
        best_wheel(torches, platform) != nullptr)
      return version;
  }
  return preferred;
}

ResolvedSet LockFile::select(const Machine& machine, const std::string& python, const Strings& extras) const {
  const Document& lock = *document_;
  const Platform platform = machine.with_python(newest_patch(python));
  const Strings known = lock.all_extras();
  for (const std::string& extra : extras) {
    if (!contains(known, extra))
      throw BadInput(fmt::format("{} has no extra or group '{}'; it has {}", lock.file.string(), extra,
                                 known.empty() ? "none" : join(known, ", ")));
  }
  ResolvedSet result;
  const auto is_torch = [](View entry) { return text_of(entry["name"]) == "torch"; };
  std::vector<View> entries = lock.chosen(platform, extras);
  for (const std::string& extra :
       extras.empty() && std::ranges::none_of(entries, is_torch) ? known : Strings()) {
    const std::vector<View> more = lock.chosen(platform, {extra});
    if (std::ranges::none_of(more, is_torch)) continue;
    entries = more;
    result.warnings.push_back(
        fmt::format("{} has torch only with an extra, so '{}' is taken; --extra names another",
                    lock.file.string(), extra));
    break;
  }
  for (const View entry : entries) {
    const Packages wheels = lock.wheels_of(entry);
    const std::string name = text_of(entry["name"]);
    const Package* best = best_wheel(wheels, platform);
    // A wheel for a newer glibc shows what is wrong better than none.
    if (best == nullptr) best = best_wheel(wheels, {platform.cpu, "", platform.python, platform.system});
    if (best != nullptr) {
      result.wheels.push_back(*best);
    } else if (!wheels.empty() && !entry["sdist"] && !entry["archive"]) {
      result.unpublished.push_back(
          {fmt::format("{}=={}", name, text_of(entry["version"])),
           {State::unavailable, fmt::format("{}: it has no wheel for Python {} on {}", lock.where(entry),
                                            python, machine.platform().text())}});
    } else if (!is_member(entry)) {
      result.warnings.push_back(
          fmt::format("{}: {} is installed from its source, and is not judged", lock.where(entry), name));
    }
  }
  return result;
}

}  // namespace matrix
