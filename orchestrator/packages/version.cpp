#include "packages/version.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstring>
#include <tuple>
#include <utility>

namespace matrix {
namespace {

bool take(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

/// Takes digits off the front, with the `separator` before them.
std::optional<long> take_number(std::string_view& text, std::string_view separator = {}) {
  std::string_view rest = text;
  long number = 0;
  if (!take(rest, separator) || rest.starts_with('-')) return std::nullopt;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number);
  if (error != std::errc()) return std::nullopt;
  text = {end, text.end()};
  return number;
}

/// Takes a part such as ".post2" or "rc1" off the front, and gives its number.
std::optional<long> take_part(std::string_view& text, std::initializer_list<std::string_view> spellings) {
  std::string_view rest = text.substr(text.find_first_of("._-") == 0 ? 1 : 0);
  if (std::ranges::none_of(spellings, [&](auto label) { return take(rest, label); })) return std::nullopt;
  text = rest;
  if (text.find_first_of("._-") == 0) rest.remove_prefix(1);
  const std::optional<long> number = take_number(rest);
  // A separator that no number follows belongs to this part, unless another part needs it.
  if (number || rest.empty() || rest.find_first_of("._-") == 0) text = rest;
  return number.value_or(0);
}

std::vector<long> padded(std::vector<long> numbers, std::size_t size) {
  numbers.resize(size);
  return numbers;
}

}  // namespace

std::optional<Version> Version::parse(std::string_view given) {
  const std::string whole = lower(trim(given));
  std::string_view text = std::string_view(whole).substr(0, whole.find('+'));
  take(text, "v");
  Version version;
  std::optional<long> number = take_number(text);
  version.release_ = {number && take(text, "!") ? std::exchange(number, take_number(text)).value_or(0) : 0};
  if (!number) return std::nullopt;
  for (; number; number = take_number(text, ".")) version.release_.push_back(*number);
  for (long kind = 0; kind < 3 && version.pre_.first == after_all; ++kind) {
    number = kind == 0   ? take_part(text, {"alpha", "a"})
             : kind == 1 ? take_part(text, {"beta", "b"})
                         : take_part(text, {"rc", "c", "preview", "pre"});
    if (number) version.pre_ = {kind, *number};
  }
  number = take_number(text, "-");
  version.post_ = number ? *number : take_part(text, {"post", "rev", "r"}).value_or(before_all);
  version.dev_ = take_part(text, {"dev"}).value_or(after_all);
  if (!text.empty() || whole.ends_with('+')) return std::nullopt;
  for (const std::string& part :
       split(replace_all(replace_all(local_version(whole), "-", "."), "_", "."), '.')) {
    if (part.empty() ||
        !std::ranges::all_of(part, [](unsigned char letter) { return std::isalnum(letter) != 0; }))
      return std::nullopt;
    text = part;
    number = take_number(text);
    version.local_.push_back(number && text.empty() ? std::pair(*number, std::string())
                                                    : std::pair(before_all, part));
  }
  return version;
}

std::strong_ordering Version::operator<=>(const Version& other) const {
  const auto rank = [size = std::max(release_.size(), other.release_.size())](const Version& one) {
    // 1.0.dev0 comes before 1.0a0.
    const bool early = one.pre_.first == after_all && one.post_ == before_all && one.dev_ != after_all;
    return std::tuple(padded(one.release_, size), !early, one.pre_, one.post_, one.dev_, one.local_);
  };
  return rank(*this) <=> rank(other);
}

std::optional<Specifier> Specifier::parse(std::string_view text) {
  Specifier specifier;
  for (const std::string& piece : split(text, ',')) {
    const std::string clause = trim(piece);
    if (clause.empty()) continue;
    const std::string relation = clause.substr(0, clause.find_first_not_of("<>=!~"));
    const std::string rest = trim(clause.substr(relation.size()));
    const bool wildcard = rest.ends_with(".*");
    const auto bound = Version::parse(rest.substr(0, rest.size() - (wildcard ? 2 : 0)));
    specifier.clauses_.push_back({relation, rest, bound.value_or(Version())});
    if (relation == "===" && !contains(rest, " ")) continue;
    const bool equality = relation == "==" || relation == "!=";
    if (!bound || contains(rest, " ") ||
        !(equality || contains(Strings{"<", "<=", ">", ">=", "~="}, relation)))
      return std::nullopt;
    const bool plain = bound->pre_.first == Version::after_all && bound->post_ == Version::before_all &&
                       bound->dev_ == Version::after_all && bound->local_.empty();
    if ((wildcard && !(equality && plain)) || (!bound->local_.empty() && !equality) ||
        (relation == "~=" && bound->release_.size() < 3))
      return std::nullopt;
  }
  return specifier;
}

bool Specifier::admits(const Clause& clause, Version version) {
  const std::string& relation = clause.relation;
  Version bound = clause.bound;
  if (bound.local_.empty()) version.local_.clear();
  const auto shares = [&](std::size_t size) {
    return padded(version.release_, size) == padded(bound.release_, size);
  };
  const bool equal = clause.text.ends_with('*') ? shares(bound.release_.size()) : version == bound;
  if (relation == "==" || relation == "!=") return equal == (relation == "==");
  if (relation == "~=") return version >= bound && shares(bound.release_.size() - 1);
  if (relation == "<=") return version <= bound;
  if (relation == ">=") return version >= bound;
  // <1.13 leaves out the pre-releases of 1.13, and >1.13 its post-releases.
  const bool is_dev = bound.dev_ != Version::after_all;
  if (relation == "<" && !is_dev && bound.pre_.first == Version::after_all) bound.dev_ = 0;
  if (relation == ">" && !is_dev && bound.post_ == Version::before_all) bound.post_ = Version::after_all;
  return relation == "<" ? version < bound : version > bound;
}

bool Specifier::admits(std::string_view text) const {
  const std::optional<Version> version = Version::parse(text);
  return std::ranges::all_of(clauses_, [&](const Clause& clause) {
    return clause.relation == "===" ? lower(clause.text) == lower(std::string(text))
                                    : version && admits(clause, *version);
  });
}

std::string Specifier::pinned() const {
  for (const Clause& clause : clauses_) {
    if (clause.relation.starts_with("==") && !clause.text.ends_with('*')) return clause.text;
  }
  return {};
}

std::string Specifier::text() const {
  Strings parts;
  for (const Clause& clause : clauses_) parts.push_back(clause.relation + clause.text);
  return join(parts, ",");
}

std::string public_version(std::string_view version) {
  return std::string(version.substr(0, version.find('+')));
}

std::string minor_version(std::string_view version) {
  return std::string(version.substr(0, version.find_first_not_of("0123456789", version.find('.') + 1)));
}

std::string newest_patch(const std::string& python) {
  return minor_version(python) == python ? python + ".99" : python;
}

std::string local_version(std::string_view version) {
  const std::size_t plus = version.find('+');
  return plus == std::string_view::npos ? std::string() : std::string(version.substr(plus + 1));
}

std::string variant_of(std::string_view version) {
  return replace_all(local_version(version), ".cxx11.abi", "-cxx11-abi");
}

std::string night_of(const std::string& version) {
  const std::string plain = public_version(version);
  return matches("*.dev????????", plain) ? plain.substr(plain.size() - 8) : std::string();
}

std::optional<std::chrono::sys_days> day_of(const std::string& digits) {
  if (digits.size() != 8 || digits.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
  const int number = std::stoi(digits);
  const auto date = std::chrono::year(number / 10000) / (number / 100 % 100) / (number % 100);
  return date.ok() ? std::optional(std::chrono::sys_days(date)) : std::nullopt;
}

bool version_less(std::string_view left, std::string_view right) {
  const auto first = Version::parse(public_version(left));
  const auto second = Version::parse(public_version(right));
  if (first.has_value() != second.has_value()) return first.has_value();
  if (first != second) return first < second;
  return strverscmp(std::string(left).c_str(), std::string(right).c_str()) < 0;
}

}  // namespace matrix
