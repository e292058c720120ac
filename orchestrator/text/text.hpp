#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace matrix {

using Strings = std::vector<std::string>;
using StringMap = std::map<std::string, std::string>;

Strings split(std::string_view text, char separator);
/// The lines of `text`, without their line ends.
Strings lines(std::string_view text);
std::string join(const Strings& parts, std::string_view separator);
std::string trim(std::string_view text);
std::string lower(std::string text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
/// Whether it is an ASCII letter or digit, or one of `others`.
bool is_alnum_or(char letter, std::string_view others);
/// `text` with all but ASCII letters, digits and `kept` as %XX.
std::string percent_encoded(std::string_view text, std::string_view kept = "._-");

bool contains(std::string_view text, std::string_view part);
bool contains_any(std::string_view text, const Strings& parts);
bool contains(const Strings& list, std::string_view item);
void append(Strings& list, const Strings& more);
/// Appends the item unless the list has it.
void append_once(Strings& list, const std::string& item);
/// The whole number that follows the first `lead` in `text`; 0 if there is none.
int number_after(std::string_view text, std::string_view lead);
std::string first_line(std::string_view text);
std::string last_lines(std::string_view text, std::size_t count);

/// The value of `name`, or `otherwise` where it is unset or empty.
std::string lookup(const StringMap& variables, const std::string& name, const std::string& otherwise = {});
/// Returns `base` with the variables of `over` added, replacing any of the same name.
StringMap overlaid(StringMap base, const StringMap& over);

/// Whether `text` matches the shell pattern. A name always matches itself, brackets or not.
bool matches(const std::string& pattern, const std::string& text);
bool matches_any(const Strings& patterns, const std::string& text);
bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes);

/// Replaces each `{name}` that `values` has. Other braces stay, as does the shell's `${name}`.
std::string expand(std::string_view text, const StringMap& values);
Strings expand(Strings list, const StringMap& values);
StringMap expand(StringMap variables, const StringMap& values);

/// Returns the candidate that takes the fewest edits to reach from `word`, or "" if there is no candidate.
std::string nearest(std::string_view word, const Strings& candidates);

/// `word` as one word of a POSIX shell command, quoted only where it must be.
std::string shell_quote(std::string_view word);
std::string shell_command(const Strings& words);

/// Formats a count with its noun: "1 cell", "3 cells".
std::string counted(std::size_t count, std::string_view noun);
/// Formats a size, such as "776 MB".
std::string byte_size(std::uint64_t bytes);
/// Formats a duration, such as "0.4s", "12s" or "3m05s".
std::string duration_text(double seconds);
/// Returns a signal's name, such as "SIGSEGV".
std::string signal_name(int number);

/// Whether `path` is `folder` or lies under it, going by the text alone.
bool is_inside(std::string_view path, std::string_view folder);
/// The last component of a path.
std::string file_name(std::string_view path);

}  // namespace matrix
