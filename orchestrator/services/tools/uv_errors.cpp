#include "services/tools/uv_errors.hpp"

#include <algorithm>

#include "packages/requirement.hpp"
#include "packages/url.hpp"
#include "packages/wheel_name.hpp"
#include "services/tools/no_builds.hpp"

namespace matrix {
namespace {

/// Cuts a long error short in its middle, since uv's conclusion comes last.
std::string with_both_ends(const std::string& text) {
  constexpr std::size_t start_kept = 250;
  constexpr std::size_t end_kept = 550;
  if (text.size() <= start_kept + end_kept) return text;
  const std::size_t conclusion = text.rfind("unsatisfiable.");
  const std::size_t end = conclusion == std::string::npos ? text.size() : text.find('.', conclusion) + 1;
  if (end <= start_kept + end_kept) return text.substr(0, end);
  const std::size_t resumed = std::min(text.find(' ', end - end_kept), end);
  return text.substr(0, text.rfind(' ', start_kept)) + " ..." + text.substr(resumed, end - resumed);
}

/// Joins uv's error and its causes into one line.
std::string one_line_error(const Outcome& outcome) {
  Strings parts;
  for (const std::string& line : lines(outcome.tail)) {
    std::string text = trim(line);
    if (text.starts_with("error: ") || text.starts_with("× ")) parts.clear();
    for (const std::string_view lead :
         {"error: ", "cause: ", "Caused by: ", "hint: ", "× ", "├─▶ ", "╰─▶ "}) {
      if (text.starts_with(lead)) text.erase(0, lead.size());
    }
    if (!text.empty() &&
        !contains_any(text, {"Request failed after", "error sending request", "client error (Con",
                             "No solution found", "See above", "error resolving DNS"})) {
      parts.push_back(text);
    }
  }
  return parts.empty() ? "uv ended with " + outcome.describe()
                       : with_both_ends(replace_all(join(parts, ": "), ".: ", ". "));
}

/// Every word of uv's explanation that could be a package's name, normalized.
Strings possible_names(std::string output) {
  std::ranges::replace_if(output, [](char letter) { return !is_alnum_or(letter, "._-"); }, ' ');
  Strings names;
  for (const std::string& word : split(output, ' ')) {
    const std::string name = normal_name(word.substr(0, word.find_last_not_of('.') + 1));
    if (!name.empty()) append_once(names, name);
  }
  return names;
}

/// uv writes a package's extras in brackets and its markers in braces, right after its name.
std::string without_extras_and_markers(const std::string& output) {
  std::string plain;
  int depth = 0;
  for (const char letter : output) {
    if (letter == '[' || letter == '{') ++depth;
    if (depth == 0) plain += letter;
    if (depth > 0 && (letter == ']' || letter == '}')) --depth;
  }
  return plain;
}

/// What uv's explanation of a failure shows of the pages of these packages.
std::map<std::string, PageState> pages_in(const std::string& output, const Strings& names) {
  std::map<std::string, PageState> pages;
  for (const std::string& name : names) {
    const auto says = [&](const Strings& phrases) {
      return contains_any(output, expand(phrases, {{"name", name}}));
    };
    if (says({" {name} was not found in the"})) {
      pages[name] = contains(output, "403 Forbidden") ? PageState::refused : PageState::absent;
    } else if (says({"only {name}=", "only {name}<", "only {name}>", "following versions of {name} are",
                     "for `{name}`", "`{name}` was filtered"})) {
      pages[name] = PageState::listed;
    } else if (says({"no versions of {name} ", "no versions of {name},"})) {
      pages[name] = PageState::empty;
    }
  }
  return pages;
}

/// The text between `lead`, which ends with a backquote, and the next backquote; empty if there is no `lead`.
std::string quoted_after(const std::string& output, std::string_view lead) {
  const std::size_t start = output.find(lead);
  if (start == std::string::npos) return {};
  const std::string rest = output.substr(start + lead.size());
  return rest.substr(0, rest.find('`'));
}

/// The first wheel whose address, or whose metadata's, is in the output.
std::optional<WheelName> wheel_named_in(const std::string& output) {
  const std::size_t end = output.find(".whl");
  const std::size_t start = end == std::string::npos ? end : output.rfind("http", end);
  if (start == std::string::npos) return std::nullopt;
  return WheelName::parse(Url(output.substr(start, end - start) + ".whl").file());
}

}  // namespace

std::optional<PageState> NoSolution::page_of(const std::string& name) const {
  const auto page = pages_.find(name);
  return page == pages_.end() ? std::nullopt : std::optional(page->second);
}

InfrastructureError uv_network_error(const Outcome& outcome) {
  const std::string& output = outcome.tail;
  const std::string reason = "not reachable: " + one_line_error(outcome);
  if (contains_any(output, {"dns error", "tcp connect error", "invalid peer certificate", "tunnel error",
                            "connectivity is disabled", "network was disabled", "client error (Connect)"}))
    return {State::unavailable, reason, ErrorKind::unreachable};
  for (const char* lead : {"HTTP status server error (", "HTTP status client error ("}) {
    if (const int status = number_after(output, lead); status != 0)
      return {State::unavailable, reason, ErrorKind::http, status};
  }
  // An index that refuses a login shows only in a hint under "No solution found".
  if (contains(output, "401 Unauthorized")) return {State::unavailable, reason, ErrorKind::http, 401};
  const bool lost = contains_any(output, {"end of file", "error decoding response", "connection closed",
                                          "Connection reset", "timed out", "network timeout"});
  return {State::unavailable, reason, lost ? ErrorKind::connection_lost : ErrorKind::other};
}

std::string premises_of(const std::string& explanation, const std::string& own) {
  if (!explanation.starts_with("Because ") || contains(explanation, "(1)")) return explanation;
  const std::string request = " and you require " + own + " and ";
  Strings premises;
  for (const std::string& step : lines(replace_all(explanation.substr(8), " And because ", "\n"))) {
    const std::size_t end = step.find(", we can conclude");
    if (end == std::string::npos) return explanation;
    std::string premise = " and " + step.substr(0, end) + " and ";
    premise = replace_all(premise, request, " and ");
    if (premise != " and ") premises.push_back(premise.substr(5, premise.size() - 10));
  }
  return premises.empty() ? explanation : join(premises, "; ") + ".";
}

void throw_uv_error(const Outcome& outcome) {
  const std::string& output = outcome.tail;
  const std::string reason = one_line_error(outcome);
  if (const std::string wheel = quoted_after(output, "ash mismatch for `"); !wheel.empty())
    throw HashMismatch(reason, required_name(wheel));
  if (outcome.signal != 0 ||
      contains_any(output, {"Permission denied", "ash mismatch", "deflate decompression", "Bad CRC"})) {
    throw InfrastructureError(State::error, reason);
  }
  const InfrastructureError network = uv_network_error(outcome);
  const bool no_answer = network.kind() == ErrorKind::unreachable || network.http_status() == 401;
  // Of a long explanation, only the end is kept.
  if (contains_any(output, {"No solution found", "requirements are unsatisfiable"}) && !no_answer) {
    const Strings names = possible_names(output);
    const NoSolution missing(NotPublished(reason, names, "not published: "),
                             pages_in(without_extras_and_markers(output), names));
    const std::string source = quoted_after(output, "Wheels are required for `");
    if (source.empty()) throw NoSolution(missing);
    throw NoWheels(missing, source);
  }
  const InfrastructureError other =
      no_answer || contains_any(output, {"Failed to fetch", "Failed to download"})
          ? network
          : InfrastructureError(State::error, reason);
  const Requirement built = Requirement::lenient(quoted_after(output, " build `"));
  if (!built.specifier.pinned().empty() &&
      (contains(output, build_stopper) || network.kind() == ErrorKind::other))
    throw NeedsBuild(other, built.name, built.specifier.pinned());
  if (const std::optional<WheelName> wheel = wheel_named_in(output);
      wheel && !no_answer && network.kind() == ErrorKind::http)
    throw NotServed(other, normal_name(wheel->name) + "==" + wheel->version);
  throw InfrastructureError(other);
}

}  // namespace matrix
