#include "services/project_files/conda_names.hpp"

#include "packages/requirement.hpp"

namespace matrix {
namespace {

/// The name, the version and the build in the name of a package's file. Empty if it is not such a name.
Strings parts_of_conda_file(std::string file) {
  const std::size_t suffix = file.ends_with(".conda") ? 6 : file.ends_with(".tar.bz2") ? 8 : 0;
  file.resize(file.size() - suffix);
  Strings parts = split(file, '-');
  if (suffix == 0 || parts.size() < 3) return {};
  const Strings name(parts.begin(), parts.end() - 2);
  return {join(name, "-"), parts[parts.size() - 2], parts.back()};
}

}  // namespace

std::string distribution_of_conda(const std::string& name) {
  std::string normal = normal_name(name);
  if (normal == "pytorch" || normal == "pytorch-cpu" || normal == "pytorch-gpu") return "torch";
  return normal.starts_with("pytorch-") ? normal.substr(2) : normal;
}

std::optional<Package> conda_package_at(const std::string& address) {
  const std::size_t mark = std::min(address.find('#'), address.size());
  const std::string place = address.substr(0, mark);
  const Url url = place.starts_with('/') ? Url::of_path(place) : Url(place);
  const Strings parts = parts_of_conda_file(url.file());
  if (parts.empty() || !contains(url.text(), "://")) return std::nullopt;
  Package package{parts[0], parts[1], url};
  // The hash may also be an MD5, which is shorter.
  const std::string hash = replace_all(address.substr(std::min(mark + 1, address.size())), "sha256:", "");
  if (hash.size() == 64) package.sha256 = lower(hash);
  return package;
}

std::string conda_build_of(const Package& package) {
  const Strings parts = parts_of_conda_file(package.url.file());
  return parts.empty() ? "" : parts.back();
}

std::string python_among(const Packages& packages) {
  const Package* python = find_package(packages, "python");
  return python == nullptr ? "" : minor_version(python->version);
}

std::string conda_subdir(const PlatformName& platform) {
  if (platform.system == System::windows) return "win-64";
  return platform.cpu == "x86_64" ? "linux-64" : "linux-" + platform.cpu;
}

PlatformName platform_of_subdir(const std::string& subdir) {
  for (const char* name : {"linux-x86_64", "linux-aarch64", "windows-x86_64"}) {
    if (PlatformName platform = PlatformName::parse(name); conda_subdir(platform) == subdir) return platform;
  }
  return {};
}

}  // namespace matrix
