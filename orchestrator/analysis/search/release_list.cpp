#include "analysis/search/release_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace matrix {
namespace {

constexpr std::size_t release_limit = 2000;

}  // namespace

bool is_prerelease(const std::string& text) {
  const std::optional<Version> version = Version::parse(text);
  return version && version->is_prerelease();
}

std::string pinned_to(const Requirement& requirement, const std::string& version, bool exactly) {
  if (!requirement.url.empty()) return requirement.text;
  const std::string extras = requirement.extras.empty() ? "" : "[" + join(requirement.extras, ",") + "]";
  return fmt::format("{}{}{}{}", requirement.name, extras, exactly ? "===" : "==", version);
}

/// The shipped records are every release of the public index from the first of them on.
std::optional<Package> ReleaseList::next_recorded_torch() const {
  if (requirement_.name != "torch" || !resolver_.uses_public_index(indexes_)) return std::nullopt;
  bool passed_last = false;
  for (const TorchSummary* summary : torches_.summaries() | std::views::reverse) {
    std::optional<Package> wheel =
        summary->source.empty()
            ? TorchDb::wheel_for(*summary, resolver_.machine().with_python(python_.wanted))
            : std::nullopt;
    if (!wheel) continue;
    if (passed_last && requirement_.specifier.admits(wheel->version)) return wheel;
    passed_last = passed_last || wheel->version == releases_.back().version;
  }
  return std::nullopt;
}

std::optional<Package> ReleaseList::next() {
  if (releases_.empty())
    return resolver_.newest_release(
        requirement_.url.empty() ? requirement_.name + requirement_.specifier.text() : requirement_.text,
        indexes_, python_, indexes_.prereleases ? "allow" : "");
  const std::string& last = releases_.back().version;
  if (!requirement_.url.empty() || releases_.size() == release_limit ||
      requirement_.specifier.pinned() == last)
    return std::nullopt;
  if (std::optional<Package> recorded = next_recorded_torch()) return recorded;
  Strings clauses{(local_version(last).empty() ? "<" : "<=") + public_version(last)};
  if (const std::string range = requirement_.specifier.text(); !range.empty()) clauses.push_back(range);
  for (const Package& seen : releases_) {
    if (!local_version(last).empty() && public_version(seen.version) == public_version(last))
      clauses.push_back("!=" + seen.version);
  }
  return resolver_.newest_release(
      requirement_.name + join(clauses, ","), indexes_, python_,
      indexes_.prereleases || is_prerelease(releases_.front().version) ? "allow" : "disallow");
}

const Package* ReleaseList::at(std::size_t place) {
  while (!ended_ && releases_.size() <= place) {
    std::optional<Package> release = next();
    ended_ = !release;
    if (release) releases_.push_back(std::move(*release));
  }
  return place < releases_.size() ? &releases_[place] : nullptr;
}

std::size_t ReleaseList::size() {
  at(release_limit);
  return releases_.size();
}

Package ReleaseList::wheel(std::size_t place) {
  Package wheel = *at(place);
  if (wheel.url.text().empty())
    wheel =
        resolver_.solve({fmt::format("{}==={}", wheel.name, wheel.version)}, {}, {}, indexes_, python_, false)
            .at(0);
  wheel.url = resolver_.authorize(wheel.url, indexes_);
  return wheel;
}

std::string ReleaseList::pin(std::size_t place) {
  const std::string& version = at(place)->version;
  // "==1.0" would take 1.0+cpu.
  const bool shadowed =
      local_version(version).empty() && place > 0 && public_version(releases_[place - 1].version) == version;
  return pinned_to(requirement_, version, shadowed);
}

}  // namespace matrix
