// Pipfile.lock, which has a table of packages for each category.

#include <fmt/format.h>

#include <set>

#include "services/project_files/form_readers.hpp"

namespace matrix {
namespace {

class PipenvLock : public SetForm {
 public:
  PipenvLock(Node root, StringMap variables) : root_(std::move(root)), variables_(std::move(variables)) {}

  std::string python(const std::string& /*preferred*/, const Machine& /*machine*/) const override {
    const Node* needs = root_.at("_meta").find("requires");
    const std::string version =
        needs == nullptr ? "" : needs->text_of("python_version", needs->text_of("python_full_version"));
    return matches("3.[0-9]*", version) ? minor_version(version) : "";
  }

  Strings extras() const override {
    Strings names;
    for (const Node& category : root_.members()) {
      if (category.key() != "_meta" && category.key() != "default") names.push_back(category.key());
    }
    return names;
  }

  Strings add_command() const override { return {"pipenv", "install"}; }

  DeclaredSet select(const Machine& machine, const std::string& python,
                     const Strings& extras) const override {
    DeclaredSet selection;
    RequirementsFile& result = selection.requirements;
    result.no_deps = true;
    StringMap indexes;
    for (const Node* source : root_.at("_meta").at("sources").items()) {
      const std::string url = with_variables(source->at("url").text(), variables_, result);
      indexes[source->text_of("name")] = url;
      // Pipenv looks on the other sources only for the packages that name them.
      if (result.indexes.default_url.empty()) result.indexes.default_url = url;
    }
    Strings categories{"default"};
    append(categories, extras);
    std::set<std::string> taken;
    for (const std::string& category : categories) {
      for (const Node& entry : root_.at(category).members()) {
        const std::optional<Marker> marker =
            entry.find("markers") != nullptr ? Marker::parse(entry.text_of("markers")) : Marker();
        if (!marker) entry.at("markers").fail("this is not a marker");
        if (marker->holds(machine.with_python(newest_patch(python))) != false &&
            taken.insert(normal_name(entry.key())).second)
          add(entry, indexes, result);
      }
    }
    return selection;
  }

 private:
  static void add(const Node& entry, const StringMap& indexes, RequirementsFile& result) {
    const std::string git = entry.text_of("git");
    const std::string place = git.empty() ? entry.text_of("file", entry.text_of("path")) : "git+" + git;
    const std::string where = entry.where();
    if (!place.empty()) {
      return result.add(fmt::format("{} @ {}", entry.key(), replace_all(place, " ", "%20")), where,
                        fs::path(where.substr(0, where.rfind(':'))).parent_path());
    }
    const std::string index = lookup(indexes, entry.text_of("index"));
    result.add_pin(entry.key(), replace_all(entry.at("version").text(), "=", ""), where,
                   entry.texts_of("hashes"), index == result.indexes.default_url ? "" : index);
  }

  Node root_;
  StringMap variables_;
};

}  // namespace

SetFormPointer read_pipenv_lock(Node root, const StringMap& variables) {
  return std::make_shared<PipenvLock>(std::move(root), variables);
}

}  // namespace matrix
