#pragma once

// The Markdown reports write users' text, and keep to their sizes, through these.

#include "text/text.hpp"

namespace matrix::markdown {

/// Escapes a user's text for a paragraph or a table. The result is not safe at the start of a line.
std::string literal(std::string_view bytes);
/// A name as code, where GitHub makes no link or mention of an `@` in it. Code has no escapes, so a name
/// that could end the span or the table's cell stays plain text.
std::string code(std::string_view bytes);

/// Takes pieces until they pass a size, and then says that there were more.
class LimitedText {
 public:
  explicit LimitedText(std::size_t budget) : budget_(budget) {}

  void add(const std::string& piece) {
    cut_ = cut_ || text_.size() + piece.size() > budget_;
    if (!cut_) text_ += piece;
  }

  std::string text() const {
    return cut_ ? text_ + "\n*Cut short here; the HTML report has it all.*\n" : text_;
  }

 private:
  std::size_t budget_;
  std::string text_;
  bool cut_ = false;
};

}  // namespace matrix::markdown
