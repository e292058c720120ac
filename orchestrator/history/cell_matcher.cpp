#include "history/cell_matcher.hpp"

#include <algorithm>
#include <array>

namespace matrix {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::size_t date_size = 8;
constexpr char nightly_mark = '\x01';

std::size_t leading_digits(std::string_view text) {
  return std::min(text.find_first_not_of(digits), text.size());
}

/// The length of the label at the start of `text` that stands for nights which could not be listed, or 0.
std::size_t unlisted_label(std::string_view text) {
  constexpr std::string_view last = "nightly-last-";
  constexpr std::string_view from = "nightly-";
  constexpr std::string_view open_end = "-now";
  if (text.starts_with(last)) return last.size() + leading_digits(text.substr(last.size()));
  if (!text.starts_with(from) || leading_digits(text.substr(from.size())) != date_size) return 0;
  return text.substr(from.size() + date_size).starts_with(open_end)
             ? from.size() + date_size + open_end.size()
             : 0;
}

/// The keys to look under, the better first. A build that ran on the night which built it is best compared
/// with another that did, and one that ran on a later night with another of those.
std::array<std::string, 2> keys_of(const NightlyId& line) {
  std::string order = line.name + '\n';
  for (std::size_t i = 1; i < line.nights.size(); ++i) {
    const int step = line.nights[i].compare(line.nights[i - 1]);
    order += step == 0 ? '=' : step < 0 ? '>' : '<';
  }
  return {order, line.name};
}

}  // namespace

bool NightlyId::is_unlisted() const { return contains(nights, std::string(date_size, '9')); }

NightlyId split_nightly_id(std::string_view id) {
  NightlyId line;
  while (!id.empty()) {
    if (id.starts_with("dev") && leading_digits(id.substr(3)) == date_size) {
      // The release that nightlies lead up to changes too.
      line.name.erase(line.name.find_last_not_of("0123456789.") + 1);
      line.name += nightly_mark;
      line.nights.emplace_back(id.substr(3, date_size));
      id.remove_prefix(3 + date_size);
    } else if (const std::size_t size = unlisted_label(id)) {
      line.name += nightly_mark;
      line.nights.emplace_back(date_size, '9');
      id.remove_prefix(size);
    } else {
      line.name += id.front();
      id.remove_prefix(1);
    }
  }
  return line;
}

CellMatcher::CellMatcher(std::vector<std::string_view> ids) : ids_(std::move(ids)) {
  for (std::size_t place = 0; place < ids_.size(); ++place) exact_.emplace(ids_[place], place);
}

std::optional<std::size_t> CellMatcher::find(std::string_view id) {
  if (const auto same = exact_.find(id); same != exact_.end()) return same->second;
  const NightlyId wanted = split_nightly_id(id);
  if (wanted.nights.empty()) return std::nullopt;
  for (std::size_t place = 0; !has_lines_ && place < ids_.size(); ++place) {
    const NightlyId line = split_nightly_id(ids_[place]);
    if (line.nights.empty()) continue;
    if (line.is_unlisted()) unlisted_.emplace(line.name, place);
    for (const std::string& key : keys_of(line)) by_line_.emplace(std::pair(key, line.nights), place);
  }
  has_lines_ = true;
  if (const auto found = unlisted_.find(wanted.name); found != unlisted_.end()) return found->second;
  for (const std::string& key : keys_of(wanted)) {
    const auto later = by_line_.upper_bound({key, wanted.nights});
    if (later != by_line_.begin() && std::prev(later)->first.first == key) return std::prev(later)->second;
    if (later != by_line_.end() && later->first.first == key) return later->second;
  }
  return std::nullopt;
}

}  // namespace matrix
