#pragma once

#include <optional>

#include "text/text.hpp"

namespace matrix::messages {

using Phrases = std::initializer_list<std::string_view>;

/// One occurrence of a phrase in a pasted text. Each field is of bounded length.
struct PhraseMatch {
  std::string before;  ///< The text that leads up to the phrase, with its line ends.
  std::string after;   ///< The text that follows the phrase.
  std::string lead;    ///< The part of `before` that is on the phrase's own line.
  std::string line;    ///< The lines that hold the phrase, joined into one line.
};

/// A text that a user has pasted, prepared for searching. A search ignores case, the kind of quotes,
/// backslashes, blanks, line breaks, and a logger's prefix on each line.
class Paste {
 public:
  explicit Paste(std::string_view text);

  /// The first occurrence of the first of the phrases that the text has. Empty if the text has none.
  std::optional<PhraseMatch> find(Phrases phrases) const;
  /// The occurrences of all the phrases, up to a few dozen for each.
  std::vector<PhraseMatch> find_all(Phrases phrases) const;
  /// Whether the text has any of the phrases.
  bool has(Phrases phrases) const;

  /// The text without colours, and with plain quotes.
  const std::string& text() const { return views_.front().text; }

 private:
  /// One form of the text that is searched.
  struct View {
    std::string text;
    std::string letters;  ///< `text` reduced to the characters that a search compares.
    /// Which hashes of four letters in a row occur. Most phrases are ruled out by this, without a search.
    std::vector<bool> groups;
  };
  std::vector<PhraseMatch> places(std::string_view phrase, std::size_t most) const;

  std::vector<View> views_;  ///< The text as pasted, and then without its lines' prefixes if it has any.
};

/// `text` up to the first `end`, with its lines joined; empty if there is no `end`.
std::string up_to(std::string_view text, std::string_view end);
/// The part of `text` after the last `start`; all of `text` if there is no `start`.
std::string after_last(std::string_view text, std::string_view start);
/// The letters, digits and `others` with which `text` begins, after blanks, colons and quotes.
std::string first_word(std::string_view text, std::string_view others = "_");
/// The letters, digits and `others` with which `text` ends, before blanks, colons and quotes.
std::string last_word(std::string_view text, std::string_view others = "_");
/// The number with which `text` begins, such as "12.4"; empty if there is none.
std::string first_number(std::string_view text);
/// Normalizes a path of any system to lower case, with single forward slashes.
std::string plain_path(std::string_view path);

/// The Python file in which the traceback before the match ends, as a `plain_path`; empty if there is none.
/// Frames of the import system and of ctypes are skipped.
std::string raising_file(const PhraseMatch& hit);
/// Whether the traceback before the match shows that `import torch` itself was loading a library.
bool while_torch_loads(const PhraseMatch& hit);

}  // namespace matrix::messages
