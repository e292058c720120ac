#include "packages/marker.hpp"

#include <algorithm>

#include "packages/version.hpp"

namespace matrix {
namespace {

/// Every variable, with its value; empty where that is unknown.
StringMap variables_of(const Platform& platform) {
  const std::size_t patch = platform.python.find('.', 2);
  const std::string full = patch == std::string::npos ? "" : platform.python;
  const bool windows = platform.system == System::windows;
  return {{"python_version", platform.python.substr(0, std::min(patch, platform.python.find('t')))},
          {"python_full_version", full},
          {"implementation_version", full},
          {"implementation_name", "cpython"},
          {"platform_python_implementation", "CPython"},
          {"python_implementation", "CPython"},
          {"os_name", windows ? "nt" : "posix"},
          {"sys_platform", windows ? "win32" : "linux"},
          {"platform_system", windows ? "Windows" : "Linux"},
          {"platform_machine", windows ? "AMD64" : platform.cpu},
          {"platform_release", ""},
          {"platform_version", ""},
          {"extra", ""}};
}

bool is_quoted(const std::string& word) { return word.find_first_of("'\"") == 0; }

}  // namespace

class MarkerReader {
 public:
  std::string_view rest;
  bool failed = false;

  Marker any_of(int depth, const std::string& relation = "or") {
    Marker marker;
    marker.relation_ = relation;
    do {
      marker.parts_.push_back(relation == "or" ? any_of(depth, "and") : comparison(depth));
    } while (!failed && take(relation));
    return marker;
  }

 private:
  /// A word, a quoted text, an operator or a bracket.
  std::string next() {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
    std::size_t end = std::max({std::size_t{1}, rest.find_first_not_of("<>=!~"),
                                rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz_.")});
    if (rest.find_first_of("'\"") == 0) end = rest.find(rest[0], 1) + 1;
    const std::string word(rest.substr(0, end));
    rest.remove_prefix(word.size());
    return word;
  }

  bool take(std::string_view word) {
    const std::string_view before = rest;
    if (next() == word) return true;
    rest = before;
    return false;
  }

  std::string value() {
    static const StringMap known = variables_of({});
    std::string word = next();
    if (!is_quoted(word)) word = replace_all(word, ".", "_");
    failed = failed || !(is_quoted(word) || known.contains(word));
    return word;
  }

  Marker comparison(int depth) {
    Marker marker;
    if (depth < 100 && take("(")) {
      marker = any_of(depth + 1);
      failed = failed || !take(")");
      return marker;
    }
    marker.words_[0] = value();
    marker.relation_ = take("not") ? "not " + next() : next();
    marker.words_[1] = value();
    failed = failed || !contains(Strings{"==", "===", "!=", "<", "<=", ">", ">=", "~=", "in", "not in"},
                                 marker.relation_);
    return marker;
  }
};

std::optional<Marker> Marker::parse(std::string_view text) {
  MarkerReader reader{text};
  Marker marker = reader.any_of(0);
  return reader.failed || !trim(reader.rest).empty() ? std::nullopt : std::optional(std::move(marker));
}

Strings Marker::extras() const {
  Strings names;
  for (const Marker& part : parts_) append(names, part.extras());
  const std::string& other = words_[words_[0] == "extra" ? 1 : 0];
  if (std::ranges::count(words_, "extra") > 0 && is_quoted(other))
    names.push_back(other.substr(1, other.size() - 2));
  return names;
}

std::optional<bool> Marker::holds(const Platform& platform, const std::string& extra) const {
  if (relation_ == "and" || relation_ == "or") {
    const bool decisive = relation_ == "or";
    std::optional<bool> result = !decisive;
    for (const Marker& part : parts_) {
      const std::optional<bool> one = part.holds(platform, extra);
      if (one == decisive) return one;
      if (!one) result.reset();
    }
    return result;
  }
  const StringMap variables = overlaid(variables_of(platform), {{"extra", extra}});
  Strings sides;
  for (const std::string& word : words_) {
    sides.push_back(is_quoted(word) ? word.substr(1, word.size() - 2) : variables.at(word));
    if (sides.back().empty() && !is_quoted(word) && word != "extra") return std::nullopt;
  }
  if (relation_.ends_with("in")) return contains(sides[1], sides[0]) == (relation_ == "in");
  const bool of_versions = words_[is_quoted(words_[0]) ? 1 : 0].ends_with("_version");
  if (const auto range = of_versions ? Specifier::parse(relation_ + sides[1]) : std::nullopt)
    return range->admits(sides[0]);
  // Texts have no order.
  return contains(relation_, "=") && (sides[0] == sides[1]) != (relation_ == "!=");
}

}  // namespace matrix
