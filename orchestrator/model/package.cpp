#include "model/package.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "packages/version.hpp"
#include "text/secrets.hpp"

namespace matrix {
namespace {

/// "3.10" of "cp310".
std::string python_of_tag(const std::string& tag) {
  return tag.size() > 3 ? fmt::format("{}.{}", tag[2], tag.substr(3)) : std::string();
}

}  // namespace

std::string Package::file() const {
  return file_name(percent_decoded(file_name(url.substr(0, url.find_first_of("?#")))));
}

std::string Package::path() const { return percent_decoded(url.substr(url.find("://") + 3)); }

Package local_package(const std::string& name, const std::string& version, const std::string& path) {
  std::string url = "file://";
  for (const char letter : path) {
    const auto code = static_cast<unsigned char>(letter);
    const bool plain = std::isalnum(code) != 0 || contains("/._-", std::string_view(&letter, 1));
    url += plain ? std::string(1, letter) : fmt::format("%{:02X}", code);
  }
  return {.name = name, .version = version, .url = url};
}

const Package* find_package(const Packages& packages, const std::string& name) {
  const auto found = std::ranges::find(packages, normal_name(name),
                                       [](const Package& package) { return normal_name(package.name); });
  return found == packages.end() ? nullptr : &*found;
}

std::string normal_name(std::string_view name) {
  return replace_all(replace_all(lower(std::string(name)), "_", "-"), ".", "-");
}

std::string required_name(std::string_view requirement) {
  const std::size_t channel = requirement.find("::");
  const std::string text =
      trim(channel == std::string_view::npos ? requirement : requirement.substr(channel + 2));
  return normal_name(text.substr(0, text.find_first_of(" <>=!~;[(@")));
}

std::optional<WheelName> WheelName::parse(std::string_view file) {
  const Strings parts = split(file, '-');
  if (!file.ends_with(".whl") || parts.size() < 5 || parts.size() > 6) return std::nullopt;
  return WheelName{normal_name(parts[0]), parts[1], split(parts[parts.size() - 3], '.'),
                   parts[parts.size() - 2]};
}

std::string WheelName::only_python() const {
  return abi.starts_with("cp") && python_tags.size() == 1 ? python_of_tag(python_tags[0]) : std::string();
}

bool WheelName::fits(const std::string& python) const {
  return std::ranges::any_of(python_tags, [&](const std::string& tag) {
    const std::string wanted = python_of_tag(tag);
    if (wanted.empty()) return tag.ends_with('3');
    const bool or_later = abi == "abi3" || tag.starts_with("py");
    return or_later ? !version_less(python, wanted) : (python + ".").starts_with(wanted + ".");
  });
}

}  // namespace matrix
