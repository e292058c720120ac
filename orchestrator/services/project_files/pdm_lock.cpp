// pdm.lock. It names no index, so those of the pyproject.toml beside it are used.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "services/project_files/form_readers.hpp"
#include "services/project_files/pylock.hpp"
#include "system/files/text_file.hpp"

namespace matrix {
namespace {

/// The files of one entry. Where the lock has no URLs, their names stand in.
Packages pdm_files(TomlView entry) {
  Packages files;
  for (const TomlView one : toml_items(entry["files"])) {
    const std::string hash = toml_text(one["hash"]);
    files.push_back({normal_name(toml_text(entry["name"])), toml_text(entry["version"]),
                     Url(toml_text(one["url"] ? one["url"] : one["file"])),
                     hash.starts_with("sha256:") ? hash.substr(hash.find(':') + 1) : ""});
  }
  return files;
}

class PdmLock : public SetForm {
 public:
  PdmLock(TomlPointer file, StringMap variables)
      : file_(std::move(file)), variables_(std::move(variables)), entries_(toml_items((*file_)["package"])) {
    for (const TomlView entry : entries_) {
      if (toml_text(entry["name"]).empty()) file_->fail(entry, "a package has no name");
      if (toml_text(entry["name"]) == "torch")
        std::ranges::move(pdm_files(entry), std::back_inserter(torches_));
    }
  }

  MachineSpec machine() const override { return machine_of_platforms(platforms_of(torches_)); }

  std::string python(const std::string& preferred, const Machine& machine) const override {
    const std::vector<TomlView> targets = toml_items((*file_)["metadata"]["targets"]);
    const std::string range = targets.size() == 1 ? toml_text(targets.front()["requires_python"]) : "";
    return choose_python(preferred, Specifier::parse(range).value_or(Specifier()), torches_, machine);
  }

  Strings extras() const override { return toml_texts((*file_)["metadata"]["groups"]); }

  Strings add_command() const override { return {"pdm", "add"}; }

  DeclaredSet select(const Machine& machine, const std::string& python,
                     const Strings& extras) const override {
    const Platform platform = machine.with_python(newest_patch(python));
    const auto is_chosen = [&](const std::string& group) {
      return group == "default" || group == "dev" || contains(extras, group);
    };
    DeclaredSet selection;
    RequirementsFile& result = selection.requirements;
    result.no_deps = true;
    // A package comes again for each set of its extras.
    std::set<std::string> taken;
    for (const TomlView entry : entries_) {
      const std::optional<Marker> marker =
          entry["marker"] ? Marker::parse(toml_text(entry["marker"])) : Marker();
      if (!marker)
        file_->fail(entry["marker"], fmt::format("'{}' is not a marker", toml_text(entry["marker"])));
      const std::string name = normal_name(toml_text(entry["name"]));
      if ((entry["groups"] && std::ranges::none_of(toml_texts(entry["groups"]), is_chosen)) ||
          marker->holds(platform) == false || !taken.insert(name).second)
        continue;
      const std::string place =
          entry["git"] ? "git+" + toml_text(entry["git"]) : toml_text(entry[entry["path"] ? "path" : "url"]);
      const Packages files = pdm_files(entry);
      const Package* best = best_wheel(files, platform);
      if (!place.empty()) {
        result.add(fmt::format("{} @ {}", name,
                               replace_all(replace_all(place, "file:///${PROJECT_ROOT}/", "./"), " ", "%20")),
                   file_->where(entry), file_->file.parent_path());
      } else if (best != nullptr && contains(best->url.text(), "://")) {
        selection.locked.wheels.push_back(*best);
      } else {
        Strings hashes;
        for (const TomlView one : toml_items(entry["files"])) hashes.push_back(toml_text(one["hash"]));
        result.add_pin(name, toml_text(entry["version"]), file_->where(entry), hashes);
      }
    }
    std::error_code ignored;
    if (const fs::path project = file_->file.parent_path() / "pyproject.toml";
        fs::is_regular_file(project, ignored))
      apply_pdm_sources(TomlFile(project, read_text_file(project, set_file_limit)), variables_, result);
    return selection;
  }

 private:
  TomlPointer file_;
  StringMap variables_;
  std::vector<TomlView> entries_;
  Packages torches_;
};

}  // namespace

void apply_pdm_sources(const TomlFile& project, const StringMap& variables, RequirementsFile& result) {
  for (const TomlView source : toml_items(project["tool"]["pdm"]["source"])) {
    const std::string url = with_variables(toml_text(source["url"]), variables, result);
    const Strings only = toml_texts(source["include_packages"]);
    if (url.empty()) continue;
    if (toml_text(source["type"]) == "find_links") {
      result.indexes.find_links.push_back(url);
    } else if (toml_text(source["name"]) == "pypi") {
      result.indexes.default_url = url;
    } else {
      for (RequirementsFile::Line& line : result.lines) {
        if (matches_any(only, line.requirement.name)) line.index = url;
      }
      if (!contains(toml_texts(source["exclude_packages"]), "*")) result.indexes.urls.push_back(url);
      result.indexes.newest_wins =
          !project["tool"]["pdm"]["resolution"]["respect-source-order"].value_or(false);
    }
  }
}

SetFormPointer read_pdm_lock(TomlPointer file, const StringMap& variables) {
  return std::make_shared<PdmLock>(std::move(file), variables);
}

}  // namespace matrix
