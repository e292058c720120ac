#include "analysis/search/release_picker.hpp"

#include <algorithm>

namespace matrix {
namespace {

bool is_variant(const Package& release) { return !local_version(release.version).empty(); }

}  // namespace

CandidateVerdict ReleasePicker::verdict(ReleaseList& releases, std::size_t place, bool reads) {
  const auto failure = known_failures_.find(
      {torch_.version, releases.requirement().name + "==" + releases.at(place)->version});
  if (failure != known_failures_.end()) return {.fit = Compatibility::incompatible, .cause = failure->second};
  return reads ? checker_.linked(releases, place, torch_) : checker_.declared(releases, place, torch_);
}

Direction ReleasePicker::direction(ReleaseList& releases, std::size_t place, bool reads) {
  const CandidateVerdict tried = verdict(releases, place, reads);
  if (tried.fit <= tolerated_) return Direction::unknown;
  if (tried.direction != Direction::unknown || !tried.outside_database) return tried.direction;
  return checker_.direction_among(releases, place, torch_,
                                  client_.releases(Requirement::lenient("torch"), torch_.indexes));
}

std::size_t ReleasePicker::skip_newer(ReleaseList& releases, std::size_t place, bool reads) {
  // The release that was current while this torch was is the likeliest, and the one after it is the proof.
  const std::string day = day_of_successor(client_.torches(), torch_.version);
  std::size_t guess = place + 1;
  const auto is_later = [&](const Package* release) {
    return release != nullptr && release->uploaded >= day;
  };
  while (!day.empty() && is_later(releases.at(guess))) ++guess;
  std::size_t end = 0;
  if (releases.at(guess) != nullptr && direction(releases, guess, reads) != Direction::newer) {
    end = guess;
    if (end - place > 1 && direction(releases, end - 1, reads) == Direction::newer) place = end - 1;
  } else {
    end = releases.size();
    if (guess < end) place = guess;
  }
  while (end - place > 1) {
    const std::size_t middle = place + (end - place) / 2;
    (direction(releases, middle, reads) == Direction::newer ? place : end) = middle;
  }
  return place;
}

std::optional<std::size_t> ReleasePicker::scan(ReleaseList& releases, std::size_t from, bool reads) {
  miss_.reset();
  bool came_near = false;
  std::optional<std::size_t> presumed_until;
  for (std::size_t place = from; releases.at(place) != nullptr; ++place) {
    const bool variant = is_variant(*releases.at(place));
    if (presumed_until && place <= *presumed_until && !variant) continue;
    const CandidateVerdict tried = verdict(releases, place, reads);
    if (tried.fit <= tolerated_) return place;
    if (!came_near && (!miss_ || !tried.inconclusive))
      miss_ = {{"torch==" + torch_.version, releases.requirement().name + "==" + releases.at(place)->version},
               tried.cause};
    came_near = came_near || (tried.direction != Direction::newer && !tried.inconclusive);
    if (variant || checker_.is_small(releases)) continue;
    const Direction way = direction(releases, place, reads);
    // An index that has builds for several torches gives its newest release a local version too.
    if (way == Direction::older && !is_variant(*releases.at(0))) break;
    if (way == Direction::older) presumed_until = releases.size();
    // The last of them is tried in its turn, as the nearest miss.
    if (way == Direction::newer) presumed_until = std::max(skip_newer(releases, place, reads), place + 1) - 1;
  }
  return std::nullopt;
}

}  // namespace matrix
