#include "analysis/search/picker.hpp"

#include <algorithm>

namespace matrix {
namespace {

bool is_variant(const Package& release) { return !local_version(release.version).empty(); }

}  // namespace

Fitting Picker::fitting(Shelf& shelf, std::size_t place, bool reads) {
  const auto ban = bans_.find({torch_.version, shelf.requirement().name + "==" + shelf.at(place)->version});
  if (ban != bans_.end()) return {.fit = Compatibility::incompatible, .cause = ban->second};
  return reads ? fitter_.linked(shelf, place, torch_) : fitter_.declared(shelf, place, torch_);
}

Lean Picker::lean(Shelf& shelf, std::size_t place, bool reads) {
  const Fitting tried = fitting(shelf, place, reads);
  if (tried.fit <= tolerated_) return Lean::unknown;
  if (tried.lean != Lean::unknown || !tried.outside_database) return tried.lean;
  return fitter_.lean_among(shelf, place, torch_,
                            stock_.shelf(Requirement::lenient("torch"), torch_.indexes));
}

std::size_t Picker::skip_newer(Shelf& shelf, std::size_t place, bool reads) {
  // The release that was current while this torch was is the likeliest, and the one after it is the proof.
  const std::string day = day_of_successor(stock_.torches(), torch_.version);
  std::size_t guess = place + 1;
  const auto is_later = [&](const Package* release) {
    return release != nullptr && release->uploaded >= day;
  };
  while (!day.empty() && is_later(shelf.at(guess))) ++guess;
  std::size_t end = 0;
  if (shelf.at(guess) != nullptr && lean(shelf, guess, reads) != Lean::newer) {
    end = guess;
    if (end - place > 1 && lean(shelf, end - 1, reads) == Lean::newer) place = end - 1;
  } else {
    end = shelf.size();
    if (guess < end) place = guess;
  }
  while (end - place > 1) {
    const std::size_t middle = place + (end - place) / 2;
    (lean(shelf, middle, reads) == Lean::newer ? place : end) = middle;
  }
  return place;
}

std::optional<std::size_t> Picker::scan(Shelf& shelf, std::size_t from, bool reads) {
  miss_.reset();
  bool came_near = false;
  std::optional<std::size_t> presumed_until;
  for (std::size_t place = from; shelf.at(place) != nullptr; ++place) {
    const bool variant = is_variant(*shelf.at(place));
    if (presumed_until && place <= *presumed_until && !variant) continue;
    const Fitting tried = fitting(shelf, place, reads);
    if (tried.fit <= tolerated_) return place;
    if (!came_near && (!miss_ || !tried.says_little))
      miss_ = {{"torch==" + torch_.version, shelf.requirement().name + "==" + shelf.at(place)->version},
               tried.cause};
    came_near = came_near || (tried.lean != Lean::newer && !tried.says_little);
    if (variant || fitter_.is_small(shelf)) continue;
    const Lean way = lean(shelf, place, reads);
    // An index that has builds for several torches gives its newest release a local version too.
    if (way == Lean::older && !is_variant(*shelf.at(0))) break;
    if (way == Lean::older) presumed_until = shelf.size();
    // The last of them is tried in its turn, as the nearest miss.
    if (way == Lean::newer) presumed_until = std::max(skip_newer(shelf, place, reads), place + 1) - 1;
  }
  return std::nullopt;
}

}  // namespace matrix
