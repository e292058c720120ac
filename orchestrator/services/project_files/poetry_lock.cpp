// poetry.lock. From its version 2.1 on, each package has its groups and markers. An older lock is walked.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "services/project_files/form_readers.hpp"

namespace matrix {
namespace {

class PoetryLock : public SetForm {
 public:
  PoetryLock(TomlPointer file, StringMap variables)
      : file_(std::move(file)), variables_(std::move(variables)), entries_(toml_items((*file_)["package"])) {
    for (const TomlView entry : entries_) {
      if (name_of(entry).empty()) file_->fail(entry, "a package has no name");
      if (name_of(entry) != "torch") continue;
      for (const TomlView one : files_of(entry)) torches_.push_back({.url = Url(toml_text(one["file"]))});
    }
  }

  MachineSpec machine() const override { return machine_of_platforms(platforms_of(torches_)); }

  std::string python(const std::string& preferred, const Machine& machine) const override {
    const std::string range =
        specifier_of_poetry(toml_text((*file_)["metadata"]["python-versions"])).value_or("");
    return choose_python(preferred, Specifier::parse(range).value_or(Specifier()), torches_, machine);
  }

  Strings extras() const override {
    Strings names = toml_keys((*file_)["extras"]);
    for (const TomlView entry : entries_) {
      for (const std::string& group : toml_texts(entry["groups"])) append_once(names, group);
    }
    return names;
  }

  Strings add_command() const override { return {"poetry", "add"}; }

  DeclaredSet select(const Machine& machine, const std::string& python,
                     const Strings& extras) const override {
    const Platform platform = machine.with_python(newest_patch(python));
    const bool has_groups = !entries_.empty() && entries_.front()["groups"];
    const std::set<std::string> reached = has_groups ? std::set<std::string>() : walk(platform, extras);
    DeclaredSet selection;
    selection.requirements.no_deps = true;
    std::set<std::string> taken;
    for (const TomlView entry : entries_) {
      if (has_groups ? !is_in_groups(entry, platform, extras)
                     : !reached.contains(name_of(entry)) || !suits(entry, platform))
        continue;
      if (!taken.insert(name_of(entry)).second)
        file_->fail(entry,
                    fmt::format("the lock has two entries for {} here, and does not say which is installed; "
                                "lock again with Poetry 2, or name fewer extras",
                                name_of(entry)));
      add(entry, selection.requirements);
    }
    return selection;
  }

 private:
  static std::string name_of(TomlView entry) { return normal_name(toml_text(entry["name"])); }

  std::vector<TomlView> files_of(TomlView entry) const {
    return toml_items(entry["files"] ? entry["files"]
                                     : (*file_)["metadata"]["files"][toml_text(entry["name"])]);
  }

  bool holds(TomlView written, const Platform& platform, const Strings& extras) const {
    std::string text = toml_text(written);
    if (text.empty()) return true;
    // A marker is evaluated with an empty `extra`, so a chosen extra is written as that.
    for (const std::string& extra : extras) {
      for (const char* relation : {"==", "!="})
        text = replace_all(text, fmt::format("extra {} \"{}\"", relation, normal_name(extra)),
                           fmt::format("extra {} \"\"", relation));
    }
    const std::optional<Marker> marker = Marker::parse(text);
    if (!marker) file_->fail(written, fmt::format("'{}' is not a marker", toml_text(written)));
    return marker->holds(platform) != false;
  }

  bool is_in_groups(TomlView entry, const Platform& platform, const Strings& extras) const {
    return std::ranges::any_of(toml_texts(entry["groups"]), [&](const std::string& group) {
      return (group == "main" || group == "dev" || contains(extras, group)) &&
             holds(entry["markers"].is_table() ? entry["markers"][group] : entry["markers"], platform,
                   extras);
    });
  }

  /// Of several entries for one name in an old lock, this rules out those for other Pythons and platforms.
  bool suits(TomlView entry, const Platform& platform) const {
    if (std::ranges::count(entries_, name_of(entry), name_of) == 1) return true;
    const std::string range = specifier_of_poetry(toml_text(entry["python-versions"])).value_or("");
    Packages files;
    for (const TomlView one : files_of(entry)) files.push_back({.url = Url(toml_text(one["file"]))});
    const std::vector<PlatformName> platforms = platforms_of(files);
    const bool has_wheels =
        std::ranges::any_of(files, [](const Package& one) { return contains(one.url.file(), "-macosx"); }) ||
        !platforms.empty();
    return Specifier::parse(range).value_or(Specifier()).admits(platform.python) &&
           (!has_wheels || std::ranges::count(platforms, PlatformName{platform.system, platform.cpu}) > 0);
  }

  /// The names that an old lock installs. It does not list the project's own dependencies, so these are taken
  /// to be the packages that no other needs, and torch.
  std::set<std::string> walk(const Platform& platform, const Strings& extras) const {
    std::set<std::string> needed;
    std::map<std::string, std::vector<TomlView>> by_name;
    for (const TomlView entry : entries_) {
      by_name[name_of(entry)].push_back(entry);
      for (const std::string& name : toml_keys(entry["dependencies"])) needed.insert(normal_name(name));
    }
    Strings queue;
    for (const TomlView entry : entries_) {
      if ((!needed.contains(name_of(entry)) || name_of(entry) == "torch") &&
          !entry["optional"].value_or(false))
        queue.push_back(name_of(entry));
    }
    for (const std::string& extra : extras) {
      for (const std::string& name : toml_texts((*file_)["extras"][extra]))
        queue.push_back(required_name(name));
    }
    std::set<std::string> reached;
    while (!queue.empty()) {
      const std::string name = std::move(queue.back());
      queue.pop_back();
      for (const TomlView entry : reached.insert(name).second ? by_name[name] : std::vector<TomlView>()) {
        for (const std::string& other : toml_keys(entry["dependencies"])) {
          // The lock lists an optional dependency only if some package asks for its extra.
          if (std::ranges::any_of(toml_alternatives(entry["dependencies"][other]), [&](TomlView edge) {
                return holds(edge["markers"], platform, toml_keys(entry["extras"]));
              }))
            queue.push_back(normal_name(other));
        }
      }
    }
    return reached;
  }

  void add(TomlView entry, RequirementsFile& result) const {
    const TomlView source = entry["source"];
    const std::string type = toml_text(source["type"]);
    const std::string url = toml_text(source["url"]);
    if (!type.empty() && type != "legacy") {
      return result.add(
          fmt::format("{} @ {}{}", name_of(entry), type == "git" ? "git+" : "", replace_all(url, " ", "%20")),
          file_->where(entry), file_->file.parent_path());
    }
    Strings hashes;
    for (const TomlView one : files_of(entry)) hashes.push_back(toml_text(one["hash"]));
    result.add_pin(name_of(entry), toml_text(entry["version"]), file_->where(entry), hashes,
                   with_login(url, "POETRY_HTTP_BASIC", toml_text(source["reference"]), variables_));
  }

  TomlPointer file_;
  StringMap variables_;
  std::vector<TomlView> entries_;
  Packages torches_;  ///< The files of torch, with their names in place of URLs.
};

}  // namespace

SetFormPointer read_poetry_lock(TomlPointer file, const StringMap& variables) {
  return std::make_shared<PoetryLock>(std::move(file), variables);
}

}  // namespace matrix
