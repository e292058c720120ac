#include "services/tools/named_files.hpp"

#include <unistd.h>

#include <set>
#include <utility>

#include "system/cache/hash.hpp"

namespace matrix {
namespace {

/// A folder with more entries is taken for a place, and not for an input.
constexpr std::size_t folder_limit = 20'000;

/// The words of shell text, without their quotes. An option's value and the parts of a list stand alone.
Strings words_in(const std::string& text) {
  Strings words{""};
  char quote = 0;
  bool is_output = false;
  for (const char letter : text + ' ') {
    if (letter == quote || (quote == 0 && (letter == '"' || letter == '\''))) {
      quote = quote == 0 ? letter : '\0';
    } else if (quote == 0 && contains(" \t\n;|&()<>`=:,", {&letter, 1})) {
      if (!words.back().empty() && std::exchange(is_output, false)) words.pop_back();
      if (words.empty() || !words.back().empty()) words.emplace_back();
      is_output = is_output || letter == '>';
    } else {
      words.back() += letter;
    }
  }
  return words;
}

std::string as_path(const std::string& word, const std::string& home) {
  for (const std::string_view lead : {"~/", "$HOME/", "${HOME}/"}) {
    if (word.starts_with(lead)) return home + word.substr(lead.size() - 1);
  }
  return matches("-[IL]/*", word) ? word.substr(2) : word;
}

}  // namespace

void add_named_files(Key& key, const Toolbox& tools, const Strings& texts, const StringMap& env) {
  std::set<std::string> words;
  for (const std::string& text : texts) {
    words.insert(text);
    for (const std::string& word : words_in(text))
      words.insert(as_path(word, lookup(tools.scrubbed, "HOME")));
  }
  for (const auto& [name, value] : env) {
    if (!matches_any({"*PATH", "LD_PRELOAD"}, name)) continue;
    for (const std::string& folder : split(value, ':')) words.insert(folder);
  }
  const std::string cache = tools.cache.root();
  for (const std::string& path : words) {
    if (!path.starts_with('/') || is_inside(path, cache) || is_inside(cache, path) ||
        matches_any({"/dev/*", "/proc/*", "/sys/*", "/tmp", "/tmp/", "/usr/bin", "/usr/lib", "/bin"}, path))
      continue;
    std::error_code ignored;
    const fs::file_status status = fs::status(path, ignored);
    if (access(path.c_str(), R_OK) != 0) continue;
    if (fs::is_regular_file(status)) key.add("a file that it names", tools.cache.file_hash(path));
    if (fs::is_directory(status))
      key.add("a folder that it names", stamp_of_tree(path, "__pycache__", folder_limit).modified);
  }
}

}  // namespace matrix
