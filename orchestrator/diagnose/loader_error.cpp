#include "diagnose/loader_error.hpp"

#include <algorithm>
#include <cctype>

#include "mangling/symbol.hpp"

namespace matrix {
namespace {

constexpr std::string_view undefined_symbol = "undefined symbol:";
constexpr std::string_view absent_version = "' not found (required by ";
constexpr std::string_view absent_library = "cannot open shared object file";
constexpr std::string_view refused_stack = "cannot enable executable stack";
constexpr std::string_view unversioned_symbol = "not defined in file";

/// The path that ends just before `at`, where a colon and blanks may stand between.
std::string path_before(std::string_view text, std::size_t at) {
  text = text.substr(0, at);
  text = text.substr(0, text.find_last_not_of(": \t\r\n") + 1);
  text = text.substr(text.find_last_of("\n'\"(") + 1);
  // A path may hold spaces, but hardly a colon and a space.
  if (const std::size_t colon = text.rfind(": "); colon != std::string::npos) text.remove_prefix(colon + 2);
  const std::size_t slash = text.find('/');
  return std::string(text.substr(text.rfind(' ', slash) + 1));
}

/// Takes the name at the start of `text` off it, with any blanks before.
std::string take_name(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  const auto* const end = std::ranges::find_if(
      text, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_' && letter != '.'; });
  std::string name(text.begin(), end);
  text.remove_prefix(name.size());
  if (name.ends_with('.')) name.pop_back();
  return name;
}

std::string take_symbol(std::string_view& text) {
  std::string symbol = take_name(text);
  // A line that is one word may be the rest of a mangled name.
  std::string joined = symbol;
  for (std::string_view rest = text; symbol.starts_with("_Z") && starts_with_any(rest, {"\n", "\r\n"});) {
    const std::string more = take_name(rest);
    if (more.empty() || joined.size() > 4000 || !(rest.empty() || starts_with_any(rest, {"\n", "\r", ","})))
      break;
    // "Done" happens to spell further parameters.
    if (demangle(joined) != joined && matches("[A-Z][a-z][a-z]*", more) && !matches("?*[!a-z]*", more)) break;
    joined += more;
    if (demangle(joined) == joined) continue;
    symbol = joined;
    text = rest;
  }
  return symbol;
}

}  // namespace

const std::initializer_list<std::string_view> loader_phrases{undefined_symbol, absent_version, absent_library,
                                                             refused_stack, unversioned_symbol};

std::optional<LoaderError> find_loader_error(std::string_view text) {
  using Kind = LoaderError::Kind;
  const std::size_t symbol = text.find(undefined_symbol);
  const std::size_t version = text.find(absent_version);
  const std::size_t library = text.find(absent_library);
  const std::size_t stack = text.find(refused_stack);
  const std::size_t first = std::min({symbol, version, library, stack});
  // How glibc before 2.31 tells of a symbol that lacks its version.
  if (first == std::string::npos && contains(text, unversioned_symbol))
    return LoaderError{.kind = Kind::version, .subject = "a symbol's version"};
  if (first == std::string::npos) return std::nullopt;
  if (first == library) return LoaderError{.kind = Kind::library, .subject = path_before(text, first)};
  if (first == stack) return LoaderError{.kind = Kind::executable_stack, .file = path_before(text, first)};
  if (first == version) {
    const std::size_t opening = text.find_last_of("`' ", first == 0 ? 0 : first - 1) + 1;
    const std::string_view rest = text.substr(text.find("by ", first) + 3);
    return LoaderError{.kind = Kind::version,
                       .file = std::string(rest.substr(0, rest.find_first_of(")\n"))),
                       .subject = std::string(text.substr(opening, first - std::min(opening, first)))};
  }
  std::string_view rest = text.substr(first + undefined_symbol.size());
  LoaderError error{.file = path_before(text, first), .subject = take_symbol(rest)};
  if (constexpr std::string_view tag = ", version "; rest.starts_with(tag)) {
    rest.remove_prefix(tag.size());
    error.version = take_name(rest);
  }
  return error;
}

}  // namespace matrix
