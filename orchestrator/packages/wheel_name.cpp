#include "packages/wheel_name.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "packages/requirement.hpp"

namespace matrix {
namespace {

/// "3.10" of "cp310".
std::string python_of_tag(const std::string& tag) {
  return tag.size() > 3 ? fmt::format("{}.{}", tag[2], tag.substr(3)) : std::string();
}

}  // namespace

std::optional<WheelName> WheelName::parse(std::string_view file) {
  const Strings parts = split(file.substr(0, file.rfind('.')), '-');
  if (!file.ends_with(".whl") || parts.size() < 5 || parts.size() > 6 || parts.back().empty())
    return std::nullopt;
  return WheelName{normal_name(parts[0]),
                   parts[1],
                   {split(parts.end()[-3], '.'), parts.end()[-2], split(parts.back(), '.')}};
}

std::optional<std::string> sdist_version(const std::string& file) {
  for (const std::string_view suffix : {".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".zip"}) {
    if (!file.ends_with(suffix)) continue;
    const std::string stem = file.substr(0, file.size() - suffix.size());
    return stem.substr(stem.rfind('-') + 1);
  }
  return std::nullopt;
}

std::string WheelTag::only_python() const {
  return abi.starts_with("cp") && pythons.size() == 1
             ? python_of_tag(pythons[0]) + (abi.ends_with('t') ? "t" : "")
             : std::string();
}

PlatformName WheelTag::platform() const {
  const std::string& tag = platforms.front();
  if (tag == "win_amd64") return {System::windows, "x86_64"};
  for (const std::string cpu : {"x86_64", "aarch64"}) {
    if (contains(tag, "linux") && tag.ends_with(cpu)) return {System::gnu_linux, cpu};
  }
  return {};
}

bool WheelTag::fits_python(const std::string& release) const {
  // An ABI that ends in t is that of a free-threaded Python.
  const std::string python = release.substr(0, release.find('t'));
  return (abi == "none" || abi.ends_with('t') == release.ends_with('t')) &&
         std::ranges::any_of(pythons, [&](const std::string& tag) {
           const std::string wanted = python_of_tag(tag);
           if (wanted.empty()) return tag.ends_with('3');
           const bool or_later = abi == "abi3" || tag.starts_with("py");
           return or_later ? !version_less(python, wanted) : (python + ".").starts_with(wanted + ".");
         });
}

bool WheelTag::fits_machine(const Platform& platform) const {
  return std::ranges::any_of(platforms, [&](const std::string& tag) {
    if (platform.system == System::windows) return tag == "any" || tag == "win_amd64";
    if (!tag.ends_with("_" + platform.cpu)) return tag == "any";
    const Strings parts = split(tag, '_');
    if (parts[0] == "manylinux" && parts.size() > 3)
      return platform.glibc.empty() || !version_less(platform.glibc, parts[1] + "." + parts[2]);
    return parts[0] == "linux" || parts[0].starts_with("manylinux");
  });
}

}  // namespace matrix
