#include "services/install/artifact.hpp"

#include <set>

#include "packages/requirement.hpp"
#include "system/binary/archive.hpp"

namespace matrix {
namespace {

constexpr std::size_t metadata_limit = 4'000'000;

}  // namespace

Strings Artifact::top_level() const {
  std::set<std::string> names;
  for (const std::string& file : files) names.insert(file.substr(0, file.find('/')));
  names.erase("..");
  return {names.begin(), names.end()};
}

Artifact wheel_artifact(const fs::path& wheel, const std::string& sha256) {
  const Archive archive(wheel);
  Artifact artifact{.path = wheel, .sha256 = sha256};
  for (const Archive::Member& member : archive.members()) {
    const Strings parts = split(member.name, '/');
    if (parts.size() == 2 && parts[0].ends_with(".dist-info") && parts[1] == "METADATA") {
      artifact.metadata = Metadata::parse(archive.read(member, metadata_limit));
      artifact.metadata.name = normal_name(artifact.metadata.name);
    } else if (parts.size() > 2 && parts[0].ends_with(".data")) {
      const std::string rest = join({parts.begin() + 2, parts.end()}, "/");
      if (parts[1] == "platlib" || parts[1] == "purelib") artifact.files.push_back(rest);
      if (parts[1] == "data") artifact.files.push_back("../../../" + rest);
    } else if (!parts[0].ends_with(".dist-info")) {
      artifact.files.push_back(member.name);
    }
  }
  if (artifact.metadata.name.empty()) throw BadBinary(wheel.string() + " is not a wheel: it has no METADATA");
  if (artifact.metadata.name == "torch")
    throw BadBinary(wheel.string() + " is torch itself, not an extension");
  return artifact;
}

Artifact folder_artifact(const fs::path& folder, const std::string& package, const std::string& sha256) {
  return {.form = Artifact::Form::folder,
          .path = folder,
          .sha256 = sha256,
          .metadata = {package},
          .files = list_files(folder)};
}

Artifact conda_artifact(const fs::path& prefix, const Package& package) {
  Artifact artifact{Artifact::Form::conda, prefix, package.sha256, {package.name, package.version}};
  const std::string stem = replace_all(replace_all(package.url.file(), ".tar.bz2", ""), ".conda", "");
  for (const std::string& file : parse_conda_files(read_file(prefix / "conda-meta" / (stem + ".json")))) {
    const std::size_t site = file.find("site-packages/");
    artifact.files.push_back(site == std::string::npos ? "../../../" + file
                                                       : file.substr(file.find('/', site) + 1));
  }
  for (const std::string& spec : package.depends) {
    const Strings words = split(spec, ' ');
    if (words[0] == "pytorch" && words.size() > 1 && words[1].find_first_of("<>") == 0)
      artifact.metadata.requirements = {Requirement::lenient("torch" + words[1])};
  }
  return artifact;
}

Strings requirements_of(const Metadata& metadata, const Platform& platform) {
  Strings texts;
  for (const Requirement& one : metadata.requirements) {
    if (!matches("*;*extra*", one.text) || one.marker.holds(platform) != false) texts.push_back(one.text);
  }
  return texts;
}

Strings with_dependency_requirements(const std::vector<const Artifact*>& dependencies, Strings requirements,
                                     const Platform& platform) {
  Strings given{"torch"};
  for (const Artifact* row : dependencies) {
    append(requirements, requirements_of(row->metadata, platform));
    given.push_back(normal_name(row->metadata.name));
  }
  std::erase_if(requirements, [&](const std::string& one) { return contains(given, required_name(one)); });
  return requirements;
}

fs::path site_packages_of(const fs::path& prefix, const std::string& python) {
  return prefix / "lib" / ("python" + python.substr(0, python.find('.', 2))) / "site-packages";
}

}  // namespace matrix
