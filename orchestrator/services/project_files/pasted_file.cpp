#include "services/project_files/pasted_file.hpp"

#include <algorithm>

namespace matrix {
namespace {

std::string without_colours(const std::string& line) {
  std::string plain;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line.compare(i, 2, "\x1b[") == 0) {
      i = std::min(line.find_first_not_of("0123456789;", i + 2), line.size());
    } else {
      plain += line[i];
    }
  }
  return plain;
}

bool is_fence(const std::string& line) { return starts_with_any(trim(line), {"```", "~~~"}); }

bool is_prompt(const std::string& line) {
  std::string text = line + ' ';
  // An active environment puts its name first, as in "(base) ".
  while (text.starts_with('(') && text.find(") ") < text.find(' ')) text.erase(0, text.find(' ') + 1);
  if (starts_with_any(text, {"$ ", "% ", "> ", ">>> ", "❯ ", "➜ ", "λ ", "!pip ", "%pip ", "!conda ", "!cat ",
                             "In [", "<details", "</details", "<summary"}))
    return true;
  const std::string word = text.substr(0, text.find(' '));
  const std::string start = text.substr(0, 300);
  return matches_any({"PS ?:\\\\*>*", "PS /*>*", "?:\\\\*>*", "[[]*@* *][$#] *"}, start) ||
         (!contains(word, "://") && !word.starts_with('#') &&
          (matches_any({"*@*[$#%>]", "[~/]*[$#]", "*sh-[0-9]*[$#]"}, word.substr(0, 300)) ||
           (matches("[a-zA-Z]*@*", word.substr(0, 300)) && contains_any(start, {" % ", " $ "}))));
}

}  // namespace

Strings unwrapped_lines(std::string_view text) {
  // Word processors and web pages put in spaces that do not break.
  Strings all = lines(replace_all(std::string(text), "\u00a0", " "));
  const bool is_quoted =
      std::ranges::all_of(all, [](const std::string& line) { return line.empty() || line.starts_with('>'); });
  for (std::string& line : all) {
    if (contains(line, "\x1b")) line = without_colours(line);
    if (is_quoted) line.erase(0, line.starts_with("> ") ? 2 : 1);
  }
  // A fence inside a long string of a TOML file, such as a project's description, is no wrapping.
  const auto first_fence = std::ranges::find_if(all, is_fence);
  const bool is_fenced =
      first_fence != all.end() && std::none_of(all.begin(), first_fence, [](const std::string& line) {
        return contains_any(line, {"\"\"\"", "'''"});
      });
  const bool has_pairs = std::ranges::count_if(all, is_fence) > 1;
  bool is_inside = false;
  for (std::string& line : all) {
    const bool ends_block = is_fenced && is_fence(line);
    if (ends_block) is_inside = !is_inside;
    if (ends_block || (is_fenced && has_pairs && !is_inside) || is_prompt(line)) line.clear();
  }
  return all;
}

}  // namespace matrix
