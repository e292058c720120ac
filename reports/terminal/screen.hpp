#pragma once

#include "reports/reports.hpp"

namespace matrix {

/// The colour and weight of a piece of terminal text.
enum class TextStyle { plain, bold, faint, green, red, bold_red, yellow, cyan };

TextStyle style_of(State state);

/// A part of a line, in one style.
struct Span {
  std::string text;
  TextStyle style = TextStyle::plain;
};

/// Builds the text of a terminal report. Whatever it is given comes out printable and wrapped to the width.
class Screen {
 public:
  explicit Screen(const Terminal& terminal);

  std::size_t width() const { return width_; }
  bool brief() const { return brief_; }

  /// Writes the spans side by side, moving a span that does not fit to the next line.
  void line(std::size_t indent, const std::vector<Span>& spans);
  /// Writes `label` and then wraps `text`, with further lines indented past the label. An empty text writes
  /// nothing.
  void paragraph(std::size_t indent, const Span& text, const Span& label = {});
  /// Writes an entry of a list. A text that starts with a space is nested under the entry before.
  void item(std::size_t indent, const Span& text);
  /// Writes a shell command, broken so that it still runs when pasted. It may use single quotes only.
  void command(std::size_t indent, std::string_view text);
  /// Writes a command on one line, however long, so that it can be copied or cut out by a script.
  void whole(std::size_t indent, std::string_view text);
  /// Writes the fix for a cause, with its command on a line of its own.
  void fix(std::size_t indent, const Cause& cause);
  /// Writes a cause under `heading`, with its summary, its evidence if asked for, and its fix.
  void cause(const Span& heading, const Cause& cause, bool with_evidence = true);
  /// Writes a label and a path on one line, even if they do not fit. An empty path writes nothing.
  void path(std::size_t indent, std::string_view label, std::string_view text);
  /// Asks for one empty line before the next text, if any text has been written.
  void gap();

  /// Moves out all that has been written.
  std::string take() { return std::move(text_); }

 private:
  void put(std::size_t indent, const std::vector<Span>& spans);

  std::size_t width_;
  bool color_;
  bool brief_;
  bool gap_ = false;
  std::string text_;
};

}  // namespace matrix
