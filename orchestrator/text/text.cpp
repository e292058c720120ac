#include "text/text.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <numeric>

namespace matrix {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({row[i] + 1, row[i - 1] + 1, replaced});
    }
  }
  return row.back();
}

}  // namespace

Strings split(std::string_view text, char separator) {
  Strings parts;
  if (text.empty()) return parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.emplace_back(text);
  return parts;
}

Strings lines(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  Strings result = split(text, '\n');
  for (std::string& line : result) {
    if (line.ends_with('\r')) line.pop_back();
  }
  return result;
}

std::string join(const Strings& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string trim(std::string_view text) {
  constexpr std::string_view blank = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blank);
  if (first == std::string_view::npos) return {};
  return std::string(text.substr(first, text.find_last_not_of(blank) - first + 1));
}

std::string lower(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  if (from.empty()) return text;
  // Replacing in place would move the rest of a long log once for each of its lines.
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(from, done)) != std::string::npos; done = at + from.size())
    result.append(text, done, at - done).append(to);
  if (done == 0) return text;
  result.append(text, done);
  return result;
}

bool is_alnum_or(char letter, std::string_view others) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || contains(others, {&letter, 1});
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string result;
  for (const char letter : text) {
    result += is_alnum_or(letter, kept) ? std::string(1, letter)
                                        : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  return result;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool contains(const Strings& list, std::string_view item) {
  return std::ranges::find(list, item) != list.end();
}

bool contains_any(std::string_view text, const Strings& parts) {
  return std::ranges::any_of(parts, [&](const std::string& part) { return contains(text, part); });
}

void append(Strings& list, const Strings& more) { list.insert(list.end(), more.begin(), more.end()); }

void append_once(Strings& list, const std::string& item) {
  if (!contains(list, item)) list.push_back(item);
}

int number_after(std::string_view text, std::string_view lead) {
  int number = 0;
  if (const std::size_t start = text.find(lead); start != std::string_view::npos)
    std::from_chars(text.data() + start + lead.size(), text.data() + text.size(), number);
  return number;
}

std::string first_line(std::string_view text) { return trim(text.substr(0, text.find('\n'))); }

std::string last_lines(std::string_view text, std::size_t count) {
  Strings all = lines(text);
  if (all.size() > count) all.erase(all.begin(), all.end() - static_cast<std::ptrdiff_t>(count));
  return join(all, "\n");
}

std::string lookup(const StringMap& variables, const std::string& name, const std::string& otherwise) {
  const auto found = variables.find(name);
  return found == variables.end() || found->second.empty() ? otherwise : found->second;
}

StringMap overlaid(StringMap base, const StringMap& over) {
  for (const auto& [name, value] : over) base[name] = value;
  return base;
}

bool matches(const std::string& pattern, const std::string& text) {
  return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

bool matches_any(const Strings& patterns, const std::string& text) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) { return matches(pattern, text); });
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

std::string expand(std::string_view text, const StringMap& values) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool opens = text[i] == '{' && (i == 0 || text[i - 1] != '$');
    const std::size_t end = opens ? text.find('}', i) : std::string_view::npos;
    const auto value = end == std::string_view::npos
                           ? values.end()
                           : values.find(std::string(text.substr(i + 1, end - i - 1)));
    if (value == values.end()) {
      result += text[i];
    } else {
      result += value->second;
      i = end;
    }
  }
  return result;
}

Strings expand(Strings list, const StringMap& values) {
  for (std::string& item : list) item = expand(item, values);
  return list;
}

StringMap expand(StringMap variables, const StringMap& values) {
  for (auto& [name, value] : variables) value = expand(value, values);
  return variables;
}

std::string nearest(std::string_view word, const Strings& candidates) {
  const auto best = std::ranges::min_element(candidates, {}, [&](const std::string& candidate) {
    return edit_distance(lower(std::string(word)), lower(candidate));
  });
  return best == candidates.end() ? std::string() : *best;
}

std::string shell_quote(std::string_view word) {
  const bool plain = !word.empty() &&
                     std::ranges::all_of(word, [](char letter) { return is_alnum_or(letter, "_-+=.,/:@%"); });
  return plain ? std::string(word) : fmt::format("'{}'", replace_all(std::string(word), "'", R"('\'')"));
}

std::string shell_command(const Strings& words) {
  Strings quoted;
  for (const std::string& word : words) quoted.push_back(shell_quote(word));
  return join(quoted, " ");
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string byte_size(std::uint64_t bytes) {
  if (bytes >= 1'000'000'000) return fmt::format("{:.1f} GB", static_cast<double>(bytes) / 1e9);
  if (bytes >= 1'000'000) return fmt::format("{} MB", bytes / 1'000'000);
  return fmt::format("{} kB", (bytes + 999) / 1000);
}

std::string duration_text(double seconds) {
  if (seconds < 10) return fmt::format("{:.1f}s", seconds);
  const auto whole = static_cast<long>(seconds);
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole % 3600 / 60);
}

std::string signal_name(int number) {
  // As Linux numbers them on x86-64 and aarch64. glibc names them only from 2.32.
  constexpr std::array names{"HUP",  "INT",    "QUIT", "ILL",   "TRAP", "ABRT", "BUS",  "FPE",
                             "KILL", "USR1",   "SEGV", "USR2",  "PIPE", "ALRM", "TERM", "STKFLT",
                             "CHLD", "CONT",   "STOP", "TSTP",  "TTIN", "TTOU", "URG",  "XCPU",
                             "XFSZ", "VTALRM", "PROF", "WINCH", "POLL", "PWR",  "SYS"};
  const char* name = number >= 1 && number <= std::ssize(names) ? names.at(number - 1) : nullptr;
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", number);
}

bool is_inside(std::string_view path, std::string_view folder) {
  return !folder.empty() && path.starts_with(folder) &&
         (path.size() == folder.size() || path[folder.size()] == '/' || folder.ends_with('/'));
}

std::string file_name(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

}  // namespace matrix
