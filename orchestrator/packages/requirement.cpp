#include "packages/requirement.hpp"

#include <algorithm>
#include <cctype>

namespace matrix {
namespace {

bool is_name(const std::string& text) {
  const auto is_alnum = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  return !text.empty() && is_alnum(text.front()) && (is_alnum(text.back()) || text.back() == '_') &&
         std::ranges::all_of(normal_name(text),
                             [&](char letter) { return is_alnum(letter) || letter == '-'; });
}

/// The names in the square brackets that follow a requirement's name.
Strings extras_of(std::string_view text) {
  const std::size_t open = text.find_first_of("<>=!~;[(@");
  if (open == std::string_view::npos || text[open] != '[') return {};
  Strings extras;
  for (const std::string& extra : split(trim(text.substr(open + 1, text.find(']') - open - 1)), ','))
    extras.push_back(trim(extra));
  return extras;
}

}  // namespace

std::optional<Requirement> Requirement::parse(std::string_view text) {
  std::string rest = trim(text);
  const auto take_until = [&rest](std::size_t end) {
    const std::string part = rest.substr(0, end);
    rest = trim(rest.substr(part.size()));
    return part;
  };
  const std::string name = take_until(rest.find_first_of(" \t<>=!~;[(@"));
  Requirement requirement{.text = trim(text), .name = normal_name(name), .extras = extras_of(text)};
  requirement.constraint = requirement.text;
  bool sound = is_name(name);
  if (rest.starts_with('[')) {
    const std::string extras = take_until(rest.find(']') + 1);
    if (extras.empty()) return std::nullopt;
    sound = sound && std::ranges::all_of(requirement.extras, is_name);
    requirement.constraint.erase(requirement.constraint.find('['), extras.size());
  }
  if (rest.starts_with('@')) {
    take_until(1);
    requirement.url = take_until(rest.find_first_of(" \t"));
    sound = sound && !requirement.url.empty();
  } else {
    std::string range = trim(take_until(rest.find(';')));
    if (range.starts_with('(') && range.ends_with(')')) range = range.substr(1, range.size() - 2);
    const std::optional<Specifier> specifier = Specifier::parse(range);
    if (!specifier) return std::nullopt;
    requirement.specifier = *specifier;
  }
  const auto marker = rest.starts_with(';') ? Marker::parse(rest.substr(1)) : std::nullopt;
  if (marker) requirement.marker = *marker;
  return sound && (marker || rest.empty()) ? std::optional(requirement) : std::nullopt;
}

Requirement Requirement::lenient(const std::string& text) {
  const Marker marker = Marker::parse(text.substr(text.find(';') + 1)).value_or(Marker());
  return parse(text).value_or(Requirement{.text = text,
                                          .name = required_name(text),
                                          .extras = extras_of(text),
                                          .marker = marker,
                                          .constraint = text});
}

std::string normal_name(std::string_view name) {
  std::string normal;
  for (const char letter : lower(std::string(name))) {
    const bool parts = letter == '_' || letter == '.' || letter == '-';
    if (!parts || !normal.ends_with('-')) normal += parts ? '-' : letter;
  }
  return normal;
}

std::string required_name(std::string_view requirement) {
  const std::size_t channel = requirement.substr(0, requirement.find('@')).find("::");
  const std::string text =
      trim(channel == std::string_view::npos ? requirement : requirement.substr(channel + 2));
  return normal_name(text.substr(0, text.find_first_of(" <>=!~;[(@")));
}

}  // namespace matrix
