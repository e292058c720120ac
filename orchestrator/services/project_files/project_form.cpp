// A pyproject.toml as the set that `uv sync`, `poetry install` or `pdm install` would resolve.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "services/project_files/form_readers.hpp"
#include "system/files/text_file.hpp"

namespace matrix {
namespace {

/// The value under the key that normalizes as `name` does.
TomlView find_normalized(TomlView table, const std::string& name) {
  for (const std::string& key : toml_keys(table)) {
    if (normal_name(key) == normal_name(name)) return table[key];
  }
  return {};
}

/// Collects the requirements of one choice of extras and groups.
class ProjectWalk {
 public:
  ProjectWalk(const TomlFile& file, const StringMap& variables, const Platform& platform,
              RequirementsFile& result)
      : file_(file), variables_(variables), platform_(platform), result_(result) {}

  void add_all(const Strings& extras) {
    for (const std::string& extra : extras) chosen_.push_back(normal_name(extra));
    refuse_conflicts();
    add_list(file_["project"]["dependencies"]);
    add_dynamic("dependencies", file_["tool"]["setuptools"]["dynamic"]["dependencies"]);
    const TomlView groups = uv_["default-groups"];
    Strings defaults = groups ? toml_texts(groups) : Strings{"dev"};
    if (toml_text(groups) == "all") defaults = toml_keys(file_["dependency-groups"]);
    for (const std::string& group : defaults) add_group(group);
    for (const std::string& extra : extras) {
      add_extra(extra);
      add_group(extra);
    }
    add_poetry();
    add_indexes();
  }

 private:
  void refuse_conflicts() const {
    for (const TomlView conflict : toml_items(uv_["conflicts"])) {
      Strings both;
      for (const TomlView item : toml_items(conflict)) {
        const std::string name = normal_name(toml_text(item["extra"]) + toml_text(item["group"]));
        if (contains(chosen_, name)) append_once(both, name);
      }
      if (both.size() > 1)
        file_.fail(conflict, fmt::format("{} conflict; check one at a time", join(both, " and ")));
    }
  }

  void add_extra(const std::string& name) {
    if (!seen_.insert("extra " + normal_name(name)).second) return;
    append_once(chosen_, normal_name(name));
    add_list(find_normalized(file_["project"]["optional-dependencies"], name));
    if (const TomlView source =
            find_normalized(file_["tool"]["setuptools"]["dynamic"]["optional-dependencies"], name))
      add_dynamic("optional-dependencies", source);
  }

  void add_group(const std::string& name) {
    if (!seen_.insert("group " + normal_name(name)).second) return;
    add_list(find_normalized(file_["dependency-groups"], name));
    add_list(find_normalized(file_["tool"]["pdm"]["dev-dependencies"], name));
    if (name == "dev") add_list(uv_["dev-dependencies"]);
  }

  void add_dynamic(const std::string& field, TomlView source) {
    const TomlView dynamic = file_["project"]["dynamic"];
    if (!contains(toml_texts(dynamic), field) || file_["tool"]["poetry"]["dependencies"]) return;
    const Strings names = toml_texts(source["file"]);
    if (names.empty())
      file_.fail(dynamic, fmt::format("only a build can tell the project's {}; name its lock or its "
                                      "requirements file",
                                      field));
    for (const std::string& name : names) result_.read(folder_ / name, variables_);
  }

  void add_list(TomlView list) {
    if (list && !list.is_array()) file_.fail(list, "this must be a list of requirements");
    for (const TomlView item : toml_items(list)) {
      if (item["include-group"]) {
        add_group(toml_text(item["include-group"]));
      } else if (!item.is_string()) {
        file_.fail(item, "a requirement must be text");
      } else {
        add_requirement(replace_all(toml_text(item), "file:///${PROJECT_ROOT}/", "./"), file_.where(item));
      }
    }
  }

  void add_requirement(const std::string& text, const std::string& where) {
    const std::optional<Requirement> parsed = Requirement::parse(text);
    if (!parsed) return result_.add(text.starts_with("-e ") ? trim(text.substr(3)) : text, where, folder_);
    if (parsed->marker.holds(platform_) == false) return;
    if (parsed->name == normal_name(toml_text(file_["project"]["name"]))) {
      for (const std::string& extra : parsed->extras) add_extra(extra);
      return;
    }
    const TomlView source = source_of(parsed->name);
    const std::string extras = parsed->extras.empty() ? "" : fmt::format("[{}]", join(parsed->extras, ","));
    if (!source || source["index"]) {
      result_.add(text, where, folder_);
    } else if (source["workspace"]) {
      result_.add_source(parsed->name + extras, member_folder(parsed->name), where);
    } else {
      const std::string place = source["git"] ? "git+" + toml_text(source["git"])
                                              : toml_text(source["url"]) + toml_text(source["path"]);
      result_.add(fmt::format("{}{} @ {}", parsed->name, extras, replace_all(place, " ", "%20")), where,
                  folder_);
    }
  }

  /// The entry of [tool.uv.sources] that applies to a package here, if any does.
  TomlView source_of(const std::string& name) const {
    for (const TomlView source : toml_alternatives(find_normalized(uv_["sources"], name))) {
      const std::string only_with = normal_name(toml_text(source["extra"]) + toml_text(source["group"]));
      if (!only_with.empty() && !contains(chosen_, only_with) && !seen_.contains("group " + only_with))
        continue;
      const std::optional<Marker> marker =
          source["marker"] ? Marker::parse(toml_text(source["marker"])) : Marker();
      if (!marker) file_.fail(source, fmt::format("'{}' is not a marker", toml_text(source["marker"])));
      if (marker->holds(platform_) != false) return source;
    }
    return {};
  }

  /// The folder of a member of uv's workspace, which is nearly always named as the member is.
  fs::path member_folder(const std::string& name) const {
    for (const std::string& pattern : toml_texts(uv_["workspace"]["members"])) {
      std::error_code ignored;
      for (const auto& item : fs::directory_iterator(folder_ / fs::path(pattern).parent_path(), ignored)) {
        if (normal_name(item.path().filename().string()) == name) return item.path();
      }
    }
    return folder_ / name;
  }

  void add_poetry() {
    const TomlView poetry = file_["tool"]["poetry"];
    if (file_["project"]["dependencies"]) {
      // Beside [project], Poetry's own table only says where the packages come from.
      RequirementsFile enriched;
      add_poetry_dependencies(file_, poetry["dependencies"], toml_keys(poetry["dependencies"]), variables_,
                              enriched);
      for (RequirementsFile::Line& line : result_.lines) {
        for (const RequirementsFile::Line& other : enriched.lines) {
          if (other.requirement.name == line.requirement.name &&
              other.requirement.marker.holds(platform_) != false)
            line.index = other.index;
        }
      }
    } else {
      Strings wanted;
      for (const std::string& extra : chosen_)
        append(wanted, toml_texts(find_normalized(poetry["extras"], extra)));
      add_poetry_dependencies(file_, poetry["dependencies"], wanted, variables_, result_);
    }
    add_poetry_dependencies(file_, poetry["dev-dependencies"], {}, variables_, result_);
    for (const std::string& name : toml_keys(poetry["group"])) {
      const TomlView group = poetry["group"][name];
      if (!group["optional"].value_or(false) || contains(chosen_, normal_name(name)))
        add_poetry_dependencies(file_, group["dependencies"], {}, variables_, result_);
    }
    for (const TomlView source : toml_items(poetry["source"])) {
      const std::string url =
          with_login(toml_text(source["url"]), "POETRY_HTTP_BASIC", toml_text(source["name"]), variables_);
      if (!url.empty() && toml_text(source["priority"]) != "explicit") result_.indexes.urls.push_back(url);
    }
  }

  std::string url_of(TomlView index) const {
    const std::string url = toml_text(index["url"]);
    if (url.empty()) file_.fail(index, "an index has no url");
    if (!contains(url, "://")) return fs::absolute(folder_ / url).lexically_normal();
    return with_login(url, "UV_INDEX", toml_text(index["name"]), variables_);
  }

  void add_indexes() {
    Indexes& indexes = result_.indexes;
    // Unlike pip, these tools take a package from the first index that has it.
    indexes.newest_wins = toml_text(uv_["index-strategy"]) == "unsafe-best-match";
    const std::vector<TomlView> declared = toml_items(uv_["index"]);
    for (const TomlView index : declared) {
      if (index["explicit"].value_or(false)) continue;
      if (toml_text(index["format"]) == "flat") {
        indexes.find_links.push_back(url_of(index));
      } else if (index["default"].value_or(false)) {
        indexes.default_url = url_of(index);
      } else {
        indexes.urls.push_back(url_of(index));
      }
    }
    for (RequirementsFile::Line& line : result_.lines) {
      const TomlView name = source_of(line.requirement.name)["index"];
      if (!name) continue;
      const auto index =
          std::ranges::find(declared, toml_text(name), [](TomlView one) { return toml_text(one["name"]); });
      if (index == declared.end()) file_.fail(name, fmt::format("there is no index '{}'", toml_text(name)));
      if (toml_text((*index)["format"]) == "flat") {
        append_once(indexes.find_links, url_of(*index));
      } else {
        line.index = url_of(*index);
      }
    }
    if (uv_["index-url"]) indexes.default_url = toml_text(uv_["index-url"]);
    append(indexes.urls, toml_texts(uv_["extra-index-url"]));
    for (const std::string& place : toml_texts(uv_["find-links"]))
      indexes.find_links.push_back(contains(place, "://") ? place
                                                          : (fs::current_path() / folder_ / place).string());
    indexes.no_index = uv_["no-index"].value_or(false);
    result_.prereleases = toml_text(uv_["prerelease"]) == "allow";
    append(result_.constraints, toml_texts(uv_["constraint-dependencies"]));
    append(result_.overrides, toml_texts(uv_["override-dependencies"]));
    for (const std::string& name : toml_texts(uv_["exclude-dependencies"]))
      result_.provided.push_back(required_name(name));
    apply_pdm_sources(file_, variables_, result_);
  }

  const TomlFile& file_;
  const StringMap& variables_;
  const Platform& platform_;
  RequirementsFile& result_;
  const TomlView uv_ = file_["tool"]["uv"];
  const fs::path folder_ = file_.file.parent_path();
  Strings chosen_;  ///< The normalized names of the extras and groups that were asked for.
  std::set<std::string> seen_;
};

class ProjectForm : public SetForm {
 public:
  ProjectForm(TomlPointer file, StringMap variables)
      : file_(std::move(file)), variables_(std::move(variables)) {
    if (const TomlView pixi = (*file_)["tool"]["pixi"])
      file_->fail(pixi, "pixi chooses this project's packages; name its pixi.lock");
  }

  std::string python(const std::string& preferred, const Machine& machine) const override {
    const TomlFile& file = *file_;
    std::error_code ignored;
    if (const fs::path pin = file.file.parent_path() / ".python-version"; fs::is_regular_file(pin, ignored)) {
      const std::string version = trim(first_line(read_text_file(pin, set_file_limit)));
      if (matches("3.[0-9]*", version) && Version::parse(version)) return minor_version(version);
    }
    const std::string range =
        file["project"]["requires-python"]
            ? toml_text(file["project"]["requires-python"])
            : specifier_of_poetry(toml_text(file["tool"]["poetry"]["dependencies"]["python"])).value_or("");
    return choose_python(preferred, Specifier::parse(range).value_or(Specifier()), {}, machine);
  }

  Strings extras() const override {
    const TomlFile& file = *file_;
    Strings names;
    for (const TomlView table : {file["project"]["optional-dependencies"], file["dependency-groups"],
                                 file["tool"]["poetry"]["extras"], file["tool"]["poetry"]["group"],
                                 file["tool"]["pdm"]["dev-dependencies"],
                                 file["tool"]["setuptools"]["dynamic"]["optional-dependencies"]}) {
      for (const std::string& name : toml_keys(table)) append_once(names, name);
    }
    return names;
  }

  DeclaredSet select(const Machine& machine, const std::string& python,
                     const Strings& extras) const override {
    DeclaredSet selection;
    const Platform platform = machine.with_python(newest_patch(python));
    ProjectWalk(*file_, variables_, platform, selection.requirements).add_all(extras);
    return selection;
  }

 private:
  TomlPointer file_;
  StringMap variables_;
};

}  // namespace

SetFormPointer read_project(TomlPointer file, const StringMap& variables) {
  return std::make_shared<ProjectForm>(std::move(file), variables);
}

}  // namespace matrix
