#include "services/install/artifact.hpp"

#include <algorithm>
#include <set>

#include "system/binary/archive.hpp"

namespace matrix {
namespace {

constexpr std::size_t metadata_limit = 4'000'000;

void add_requirement(Artifact& artifact, const std::string& requirement) {
  // The wheel is installed with no extras.
  if (matches("*;*extra*==*", requirement)) return;
  if (required_name(requirement) != "torch") {
    artifact.requirements.push_back(requirement);
    return;
  }
  std::string specifier =
      requirement.substr(0, requirement.find(';')).substr(std::string_view("torch").size());
  std::erase_if(specifier, [](char letter) { return letter == ' ' || letter == '(' || letter == ')'; });
  artifact.declared_torch = specifier;
}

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
      for (const std::string& line : lines(archive.read(member, metadata_limit))) {
        if (line.empty()) break;
        const std::string value = trim(line.substr(line.find(':') + 1));
        if (line.starts_with("Name:")) artifact.package = normal_name(value);
        if (line.starts_with("Version:")) artifact.version = value;
        if (line.starts_with("Requires-Dist:")) add_requirement(artifact, value);
      }
    } else if (parts.size() > 2 && parts[0].ends_with(".data")) {
      const std::string rest = join({parts.begin() + 2, parts.end()}, "/");
      if (parts[1] == "platlib" || parts[1] == "purelib") artifact.files.push_back(rest);
      if (parts[1] == "data") artifact.files.push_back("../../../" + rest);
    } else if (!parts[0].ends_with(".dist-info")) {
      artifact.files.push_back(member.name);
    }
  }
  if (artifact.package.empty()) throw BadBinary(wheel.string() + " is not a wheel: it has no METADATA");
  if (artifact.package == "torch") throw BadBinary(wheel.string() + " is torch itself, not an extension");
  return artifact;
}

Artifact folder_artifact(const fs::path& folder, const std::string& package, const std::string& sha256) {
  return {.form = Artifact::Form::folder,
          .path = folder,
          .sha256 = sha256,
          .package = package,
          .files = list_files(folder)};
}

Artifact conda_artifact(const fs::path& prefix, const Package& package) {
  Artifact artifact{Artifact::Form::conda, prefix, package.sha256, package.name, package.version};
  const std::string stem = replace_all(replace_all(package.file(), ".tar.bz2", ""), ".conda", "");
  for (const std::string& file : parse_conda_files(read_file(prefix / "conda-meta" / (stem + ".json")))) {
    const std::size_t site = file.find("site-packages/");
    artifact.files.push_back(site == std::string::npos ? "../../../" + file
                                                       : file.substr(file.find('/', site) + 1));
  }
  for (const std::string& spec : package.depends) {
    const Strings words = split(spec, ' ');
    if (words[0] == "pytorch" && words.size() > 1 && words[1].find_first_of("<>") == 0)
      artifact.declared_torch = words[1];
  }
  return artifact;
}

fs::path site_packages_of(const fs::path& prefix, const std::string& python) {
  return prefix / "lib" / ("python" + python.substr(0, python.find('.', 2))) / "site-packages";
}

}  // namespace matrix
