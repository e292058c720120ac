// conda's environment.yml, as people write it and as `conda env export` does.

#include <algorithm>

#include "services/project_files/form_readers.hpp"
#include "services/project_files/listing.hpp"

namespace matrix {

SetFormPointer read_environment_file(const Node& root, const fs::path& file, const StringMap& variables) {
  auto form = std::make_shared<FixedForm>();
  CondaRequest& conda = form->selection.conda;
  RequirementsFile& pip = form->selection.requirements;
  conda.channels = root.texts_of("channels");
  std::erase(conda.channels, "nodefaults");
  for (const Node* item : root.at("dependencies").items()) {
    if (!item->is_map()) {
      if (trim(item->text()).empty() || item->text().starts_with('-')) item->fail("this is not a conda spec");
      conda.specs.push_back(item->text());
      continue;
    }
    item->allow_keys({"pip"});
    for (const Node* line : item->at("pip").items())
      pip.take_line(line->text(), line->where(), file.parent_path(), variables);
  }
  Strings names;
  std::ranges::transform(conda.specs, std::back_inserter(names), required_name);
  // An export pins each package, whatever it depends on, and so shows what an environment has.
  const bool is_export =
      (root.find("prefix") != nullptr || contains(names, "ca-certificates")) && !conda.specs.empty() &&
      std::ranges::all_of(conda.specs,
                          [](const std::string& spec) { return matches("*[a-z0-9_]=[0-9]*", spec); }) &&
      contains(names, "python") && std::ranges::all_of(pip.lines, [](const RequirementsFile::Line& line) {
        return !line.requirement.specifier.pinned().empty();
      });
  if (!is_export) return form;
  pip.no_deps = form->selection.is_listing = true;
  conda.with_dependencies = std::ranges::any_of(
      conda.specs, [](const std::string& spec) { return std::ranges::count(spec, '=') < 2; });
  form->stated_machine = machine_of_names(names, file.string());
  return form;
}

}  // namespace matrix
