#include "packages/wheel_name.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <ranges>
#include <tuple>

#include "packages/requirement.hpp"

namespace matrix {
namespace {

/// "3.10" of "cp310".
std::string python_of_tag(const std::string& tag) {
  return tag.size() > 3 ? fmt::format("{}.{}", tag[2], tag.substr(3)) : std::string();
}

/// The oldest glibc 2.x that a platform tag promises to work with; 0 for any other tag.
int glibc_of_tag(const std::string& tag) {
  if (tag.starts_with("manylinux_2_"))
    return static_cast<int>(std::strtol(&tag[tag.find("_2_") + 3], nullptr, 10));
  return tag.starts_with("manylinux2014")   ? 17
         : tag.starts_with("manylinux2010") ? 12
         : tag.starts_with("manylinux1")    ? 5
                                            : 0;
}

/// The order of installers' tags: a platform before `any`, this interpreter's ABI before the stable one and
/// none, a later Python, and then a later glibc.
auto tag_rank(const WheelTag& tag) {
  std::pair<bool, long> python;
  for (const std::string& one : tag.pythons) {
    if (one.starts_with("cp3") || one.starts_with("py3"))
      python =
          std::max(python, {one.starts_with("cp"), one.size() > 3 ? std::strtol(&one[3], nullptr, 10) : 0});
  }
  const int glibc = std::ranges::max(tag.platforms | std::views::transform(glibc_of_tag));
  return std::tuple(tag.platforms != Strings{"any"}, tag.abi.starts_with("cp"), python, tag.abi == "abi3",
                    glibc);
}

}  // namespace

std::optional<WheelName> WheelName::parse(std::string_view file) {
  Strings parts = split(file.substr(0, file.rfind('.')), '-');
  if (!file.ends_with(".whl") || parts.size() < 5 || parts.back().empty()) return std::nullopt;
  // A build tag starts with a digit, and a Python tag never does.
  const bool has_build = parts.size() > 5 && matches("[0-9]*", parts[2]);
  const std::string build = has_build ? parts[2] : "";
  if (has_build) parts.erase(parts.begin() + 2);
  if (parts.size() > 6 || parts[4].empty()) return std::nullopt;
  return WheelName{normal_name(parts[0]),
                   parts[1],
                   {split(parts[2], '.'), parts[3], split(parts[4], '.')},
                   build,
                   parts.size() > 5 ? parts[5] : ""};
}

bool WheelName::is_preferred_to(const WheelName& other) const {
  // An installer that knows no variants passes over labelled wheels.
  const auto rank = [](const WheelName& name) {
    return std::tuple(name.label.empty(), tag_rank(name.tag), std::strtol(name.build.c_str(), nullptr, 10),
                      name.build);
  };
  return rank(*this) > rank(other);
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
