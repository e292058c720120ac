#include "packages/version.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <limits>

#include "text/text.hpp"

namespace matrix {
namespace {

constexpr long before_all = -1;
constexpr long after_all = std::numeric_limits<long>::max();

std::optional<long> take_number(std::string_view& text) {
  long number = 0;
  if (text.starts_with('-')) return std::nullopt;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc()) return std::nullopt;
  text = {end, text.end()};
  return number;
}

/// Takes a part such as ".post2" or "rc1" off the front, and gives its number.
std::optional<long> take_part(std::string_view& text, std::string_view label) {
  std::string_view rest = text;
  if (rest.starts_with('.') || rest.starts_with('-')) rest.remove_prefix(1);
  if (!rest.starts_with(label)) return std::nullopt;
  text = rest.substr(label.size());
  return take_number(text).value_or(0);
}

int natural_order(std::string_view left, std::string_view right) {
  return strverscmp(std::string(left).c_str(), std::string(right).c_str());
}

}  // namespace

std::optional<Version> Version::parse(std::string_view text) {
  Version version;
  version.local_ = lower(local_version(text));
  text = text.substr(0, text.find('+'));
  while (true) {
    const auto number = take_number(text);
    if (!number) return std::nullopt;
    version.release_.push_back(*number);
    if (text.size() < 2 || text[0] != '.' || text[1] < '0' || text[1] > '9') break;
    text.remove_prefix(1);
  }
  long kind = 0;
  std::optional<long> pre;
  for (const char* label : {"a", "b", "rc"}) {
    pre = take_part(text, label);
    if (pre) break;
    ++kind;
  }
  const auto post = take_part(text, "post");
  const auto dev = take_part(text, "dev");
  if (!text.empty()) return std::nullopt;
  if (dev && !pre && !post) kind = before_all;
  version.stage_ = {kind, pre.value_or(0), post.value_or(before_all), dev.value_or(after_all)};
  return version;
}

std::strong_ordering Version::operator<=>(const Version& other) const {
  std::vector<long> mine = release_;
  std::vector<long> theirs = other.release_;
  mine.resize(std::max(mine.size(), theirs.size()));
  theirs.resize(mine.size());
  if (mine != theirs) return mine <=> theirs;
  if (stage_ != other.stage_) return stage_ <=> other.stage_;
  return natural_order(local_, other.local_) <=> 0;
}

bool Version::starts_with(const std::vector<long>& prefix) const {
  std::vector<long> mine = release_;
  mine.resize(prefix.size());
  return mine == prefix;
}

bool Version::satisfies_clause(std::string_view clause) const {
  const std::string_view relation = clause.substr(0, clause.find_first_not_of("<>=!~"));
  std::string bound_text = trim(clause.substr(relation.size()));
  const bool wildcard = bound_text.ends_with(".*");
  if (wildcard) bound_text.resize(bound_text.size() - 2);
  const auto bound = parse(bound_text);
  if (!bound) return false;

  Version mine = *this;
  if (bound->local_.empty()) mine.local_.clear();
  const bool equal = wildcard ? starts_with(bound->release_) : mine == *bound;
  if (relation == "==" || relation == "===") return equal;
  if (relation == "!=") return !equal;
  if (relation == "<=") return mine <= *bound;
  if (relation == ">=") return mine >= *bound;
  if (relation == "<") return mine < *bound;
  if (relation == ">") return mine > *bound;
  return relation == "~=" && mine >= *bound &&
         starts_with({bound->release_.begin(), bound->release_.end() - 1});
}

bool Version::satisfies(std::string_view specifier) const {
  return std::ranges::all_of(split(specifier, ','),
                             [this](const std::string& clause) { return satisfies_clause(trim(clause)); });
}

std::string public_version(std::string_view version) {
  return std::string(version.substr(0, version.find('+')));
}

std::string local_version(std::string_view version) {
  const std::size_t plus = version.find('+');
  return plus == std::string_view::npos ? std::string() : std::string(version.substr(plus + 1));
}

bool version_less(std::string_view left, std::string_view right) {
  const auto first = Version::parse(left);
  const auto second = Version::parse(right);
  if (first.has_value() != second.has_value()) return first.has_value();
  if (first && second && *first != *second) return *first < *second;
  return natural_order(left, right) < 0;
}

}  // namespace matrix
