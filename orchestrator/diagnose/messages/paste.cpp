#include "diagnose/messages/paste.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "diagnose/pasted_text.hpp"

namespace matrix::messages {
namespace {

constexpr std::size_t reach = 2000;    // Of the text around a phrase.
constexpr std::size_t quoted = 240;    // Of its line, on either side.
constexpr std::size_t most_hits = 40;  // Of one phrase.
constexpr std::uint32_t group_count = 524'287;
constexpr std::string_view filler = " \t\n:'\"`";

bool counts(char letter) { return letter != ' ' && letter != '\t' && letter != '\n' && letter != '\\'; }

std::string letters_of(std::string_view text) {
  std::string letters;
  letters.reserve(text.size());
  for (const char letter : text) {
    if (letter >= 'A' && letter <= 'Z') {
      letters += static_cast<char>(letter - 'A' + 'a');
    } else if (counts(letter)) {
      letters += letter == '"' || letter == '`' ? '\'' : letter;
    }
  }
  return letters;
}

/// Calls `visit` with a hash below `group_count` of each four letters in a row.
template <class Visit>
void for_each_group(std::string_view letters, Visit visit) {
  for (std::size_t at = 0; at + sizeof(std::uint32_t) <= letters.size(); ++at) {
    std::uint32_t group = 0;
    std::memcpy(&group, letters.data() + at, sizeof group);
    visit(group % group_count);
  }
}

/// Forums curl quotes, and web pages have blanks that do not break.
std::string straightened(std::string_view text) {
  static constexpr std::pair<std::string_view, char> marks[]{{"‘", '\''}, {"’", '\''},     {"“", '"'},
                                                             {"”", '"'},  {"\u00a0", ' '}, {"│", ' '}};
  std::string straight;
  while (!text.empty()) {
    const auto* const mark =
        static_cast<unsigned char>(text.front()) < 0x80
            ? std::end(marks)
            : std::ranges::find_if(marks, [&](const auto& one) { return text.starts_with(one.first); });
    straight += mark == std::end(marks) ? text.front() : mark->second;
    text.remove_prefix(mark == std::end(marks) ? 1 : mark->first.size());
  }
  return straight;
}

/// Unlike `find`, it is linear on any text.
std::size_t locate(std::string_view text, std::string_view phrase, std::size_t from) {
  const void* const found = memmem(text.data() + from, text.size() - from, phrase.data(), phrase.size());
  return found == nullptr ? std::string::npos
                          : static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
}

/// The place in `text` that lies `count` letters after `at`.
std::size_t skip_letters(std::string_view text, std::size_t at, std::size_t count) {
  for (; count > 0 || !counts(text[at]); ++at) count -= counts(text[at]) ? 1 : 0;
  return at;
}

std::string one_line(std::string_view text) {
  Strings parts = lines(text);
  for (std::string& part : parts) part = trim(part);
  return join(parts, " ");
}

PhraseMatch hit_at(std::string_view text, std::size_t start, std::size_t end) {
  PhraseMatch hit{.before = std::string(text.substr(start - std::min(start, reach), std::min(start, reach))),
                  .after = std::string(text.substr(end, reach))};
  hit.lead = after_last(hit.before, "\n");
  hit.line = one_line(hit.lead.substr(hit.lead.size() - std::min(hit.lead.size(), quoted)) +
                      std::string(text.substr(start, std::min(end - start, reach))) +
                      hit.after.substr(0, std::min(hit.after.find('\n'), quoted)));
  return hit;
}

}  // namespace

Paste::Paste(std::string_view text) {
  const Strings lines = plain_lines(straightened(text));
  for (std::string view : {join(lines, "\n"), without_prefixes(lines)}) {
    std::string letters = letters_of(view);
    if (!views_.empty() && views_.front().letters == letters) continue;
    std::vector<bool> groups(group_count);
    for_each_group(letters, [&](std::uint32_t group) { groups[group] = true; });
    views_.push_back({std::move(view), std::move(letters), std::move(groups)});
  }
}

std::vector<PhraseMatch> Paste::places(std::string_view phrase, std::size_t most) const {
  const std::string wanted = letters_of(phrase);
  std::vector<PhraseMatch> hits;
  for (const View& view : views_) {
    bool may_occur = true;
    for_each_group(wanted, [&](std::uint32_t group) { may_occur = may_occur && view.groups[group]; });
    if (!may_occur) continue;
    std::size_t start = 0;
    std::size_t passed = 0;
    for (std::size_t at = 0;
         hits.size() < most && (at = locate(view.letters, wanted, at)) != std::string::npos; ++at) {
      start = skip_letters(view.text, start, at - passed);
      passed = at;
      hits.push_back(hit_at(view.text, start, skip_letters(view.text, start, wanted.size() - 1) + 1));
    }
    if (!hits.empty()) break;
  }
  return hits;
}

std::optional<PhraseMatch> Paste::find(Phrases phrases) const {
  for (const std::string_view phrase : phrases) {
    if (std::vector<PhraseMatch> hits = places(phrase, 1); !hits.empty()) return std::move(hits.front());
  }
  return std::nullopt;
}

std::vector<PhraseMatch> Paste::find_all(Phrases phrases) const {
  std::vector<PhraseMatch> hits;
  for (const std::string_view phrase : phrases)
    std::ranges::move(places(phrase, most_hits), std::back_inserter(hits));
  return hits;
}

bool Paste::has(Phrases phrases) const { return find(phrases).has_value(); }

std::string up_to(std::string_view text, std::string_view end) {
  const std::size_t at = text.find(end);
  return at == std::string::npos ? std::string() : one_line(text.substr(0, at));
}

std::string after_last(std::string_view text, std::string_view start) {
  const std::size_t at = text.rfind(start);
  return std::string(at == std::string::npos ? text : text.substr(at + start.size()));
}

std::string first_word(std::string_view text, std::string_view others) {
  text.remove_prefix(std::min(text.find_first_not_of(filler), text.size()));
  return {text.begin(), std::ranges::find_if(text, [&](char one) { return !is_alnum_or(one, others); })};
}

std::string last_word(std::string_view text, std::string_view others) {
  text = text.substr(0, text.find_last_not_of(filler) + 1);
  std::size_t start = text.size();
  while (start > 0 && is_alnum_or(text[start - 1], others)) --start;
  return std::string(text.substr(start));
}

std::string first_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n:=("), text.size()));
  text = text.substr(0, text.find_first_not_of("0123456789."));
  return std::string(text.substr(0, text.find_last_not_of('.') + 1));
}

std::string plain_path(std::string_view path) {
  return replace_all(replace_all(lower(std::string(path)), "\\", "/"), "//", "/");
}

std::string raising_file(const PhraseMatch& hit) {
  const Strings frames = lines(plain_path(after_last(hit.before, "Traceback (most")));
  for (std::size_t line = frames.size(); line-- > 0;) {
    // Python's own form, then those of IPython and pytest.
    for (const std::string_view end : {".py\", line", ".py in ", ".py:"}) {
      const std::size_t at = frames[line].find(end);
      if (at == std::string::npos || contains_any(frames[line], {"ctypes/", "importlib"})) continue;
      return last_word(frames[line].substr(0, at + 3), "_-./");
    }
  }
  return {};
}

bool while_torch_loads(const PhraseMatch& hit) {
  const std::string file = '/' + raising_file(hit);
  return file.ends_with("/torch/__init__.py") ||
         contains_any(last_lines(hit.before, 3), {"from torch._C import", "_load_global_deps"});
}

}  // namespace matrix::messages
