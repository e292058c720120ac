#include "services/project_files/pylock.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>

#include "model/state.hpp"
#include "packages/version.hpp"
#include "packages/wheel_name.hpp"

namespace matrix {
namespace {

Package read_wheel(const toml::table& package, const toml::table& wheel) {
  const auto text = [](const toml::node_view<const toml::node>& node) {
    return node.value_or(std::string());
  };
  const std::string path = text(wheel["path"]);
  Package result{text(package["name"]), text(package["version"]),
                 path.empty() ? Url(text(wheel["url"])).with_credentials("")
                              : Url::of_path(path.starts_with('/') ? path : "/" + path)};
  result.sha256 = text(wheel["hashes"]["sha256"]);
  result.size = wheel["size"].value_or(std::uint64_t{0});
  result.direct = package.contains("archive");
  if (const auto time = wheel["upload-time"].value<toml::date_time>())
    result.uploaded = fmt::format("{}-{:02}-{:02}", time->date.year, time->date.month, time->date.day);
  return result;
}

/// Whether uv takes the left wheel before the right.
bool is_better(const Package& left, const Package& right) {
  const auto one = WheelName::parse(left.url.file());
  const auto other = WheelName::parse(right.url.file());
  if (one && other && (one->is_preferred_to(*other) || other->is_preferred_to(*one)))
    return one->is_preferred_to(*other);
  return left.url.file() < right.url.file();
}

}  // namespace

const Package* best_wheel(const Packages& wheels, const Platform& platform) {
  const Package* best = nullptr;
  for (const Package& wheel : wheels) {
    const auto name = WheelName::parse(wheel.url.file());
    if (!name || !name->tag.fits_python(platform.python) || !name->tag.fits_machine(platform)) continue;
    if (best == nullptr || is_better(wheel, *best)) best = &wheel;
  }
  return best;
}

Packages read_unhashed(std::string_view text, const Platform& platform) {
  const toml::table lock = toml::parse(text);
  Packages packages;
  for (const toml::node& node : lock.at("package").ref<toml::array>()) {
    const toml::table& entry = node.ref<toml::table>();
    const toml::array* list = entry["wheels"].as_array();
    if (list == nullptr) continue;
    Packages wheels;
    for (const toml::node& item : *list) {
      const toml::table& wheel = item.ref<toml::table>();
      if (!wheel.contains("url")) continue;
      wheels.push_back(read_wheel(entry, wheel));
      wheels.back().sha256 = wheel["hash"].value_or(std::string());
    }
    // One release can have both kinds of link.
    if (const Package* best = best_wheel(wheels, platform); best != nullptr && best->sha256.empty())
      packages.push_back(*best);
  }
  return packages;
}

std::optional<Package> read_source(std::string_view text) {
  const toml::table lock = toml::parse(text);
  const toml::table* entry = lock["packages"][0].as_table();
  const toml::table* source = lock["packages"][0]["sdist"].as_table();
  return source == nullptr ? std::nullopt : std::optional(read_wheel(*entry, *source));
}

Packages read_pylock(std::string_view text, bool takes_sources) {
  const toml::table lock = toml::parse(text);
  Packages packages;
  const toml::array* entries = lock["packages"].as_array();
  if (entries == nullptr) return packages;
  for (const toml::node& node : *entries) {
    const toml::table& entry = node.ref<toml::table>();
    Packages wheels;
    if (const toml::table* archive = entry["archive"].as_table())
      wheels.push_back(read_wheel(entry, *archive));
    if (const toml::array* list = entry["wheels"].as_array()) {
      for (const toml::node& wheel : *list) wheels.push_back(read_wheel(entry, wheel.ref<toml::table>()));
    }
    if (const toml::table* source = entry["sdist"].as_table();
        takes_sources && wheels.empty() && source != nullptr)
      wheels.push_back(read_wheel(entry, *source));
    const std::string name = entry["name"].value_or(std::string());
    if (wheels.empty()) throw NotPublished(name + " has no wheel for this Python", {name});
    packages.push_back(*std::ranges::min_element(wheels, is_better));
  }
  return packages;
}

}  // namespace matrix
