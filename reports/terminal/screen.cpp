#include "reports/terminal/screen.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "reports/printable.hpp"

namespace matrix {
namespace {

constexpr int narrowest = 20;

const std::map<TextStyle, std::string_view> style_codes{
    {TextStyle::bold, "1"}, {TextStyle::faint, "2"},       {TextStyle::green, "32"},
    {TextStyle::red, "31"}, {TextStyle::bold_red, "1;31"}, {TextStyle::yellow, "33"},
    {TextStyle::cyan, "36"}};

}  // namespace

TextStyle style_of(State state) {
  if (state == State::pass) return TextStyle::green;
  if (state == State::links) return TextStyle::cyan;
  if (is_failure(state)) return TextStyle::red;
  return state == State::error ? TextStyle::yellow : TextStyle::faint;
}

Screen::Screen(const Terminal& terminal)
    : width_(terminal.width > 0 ? std::max(terminal.width, narrowest) : std::numeric_limits<int>::max()),
      color_(terminal.color),
      brief_(terminal.brief) {}

void Screen::put(std::size_t indent, const std::vector<Span>& spans) {
  if (std::exchange(gap_, false)) text_ += '\n';
  const std::size_t start = text_.size();
  text_.append(indent, ' ');
  for (const auto& [text, style] : spans) {
    const bool styled = color_ && style != TextStyle::plain && !text.empty();
    text_ += styled ? fmt::format("\x1b[{}m{}\x1b[0m", style_codes.at(style), text) : text;
  }
  while (text_.ends_with(' ')) text_.pop_back();
  text_.replace(start, std::string::npos, without_ci_commands(std::string_view(text_).substr(start)));
  text_ += '\n';
}

void Screen::line(std::size_t indent, const std::vector<Span>& spans) {
  std::vector<Span> pending;
  std::size_t used = indent;
  for (const Span& span : spans) {
    std::string text = printable_line(span.text);
    if (used + display_width(text) > width_) {
      if (used > indent) put(indent, pending);
      pending.clear();
      used = indent;
      Strings parts = wrapped(trim(text), width_ - indent);
      text = std::move(parts.back());
      parts.pop_back();
      for (std::string& part : parts) put(indent, {{std::move(part), span.style}});
    }
    used += display_width(text);
    pending.push_back({std::move(text), span.style});
  }
  if (used > indent) put(indent, pending);
}

void Screen::paragraph(std::size_t indent, const Span& text, const Span& label) {
  if (text.text.empty()) return;
  Span lead{printable_line(label.text), label.style};
  if (indent + display_width(lead.text) > width_ / 2) line(indent, {std::exchange(lead, {})});
  const std::size_t hang = display_width(lead.text);
  for (const std::string& whole : lines(printable(text.text))) {
    for (std::string& part : wrapped(whole, width_ - indent - hang)) {
      put(indent, {std::exchange(lead, {std::string(hang, ' ')}), {std::move(part), text.style}});
    }
  }
}

void Screen::item(std::size_t indent, const Span& text) {
  paragraph(indent + (text.text.starts_with(' ') ? 2 : 0), {trim(text.text), text.style},
            {"- ", TextStyle::faint});
}

void Screen::whole(std::size_t indent, std::string_view text) {
  put(indent, {{printable_line(text), TextStyle::bold}});
}

void Screen::fix(std::size_t indent, const Cause& cause) {
  const bool apart = !cause.command.empty() && cause.fix.ends_with(cause.command);
  paragraph(indent, {trim(cause.fix.substr(0, cause.fix.size() - (apart ? cause.command.size() : 0)))},
            {"fix: ", TextStyle::bold});
  if (apart) whole(indent + 2, cause.command);
}

void Screen::cause(const Span& heading, const Cause& cause, bool with_evidence) {
  gap();
  paragraph(0, heading);
  paragraph(2, {cause.summary});
  // Where no rule fits, the evidence is all that there is.
  if (with_evidence || cause.id == CauseId::unknown) {
    for (const std::string& fact : cause.evidence) item(2, {fact});
  }
  fix(2, cause);
}

void Screen::command(std::size_t indent, std::string_view text) {
  const std::string whole = printable_line(text);
  std::string_view rest = whole;
  // A backslash joins lines only outside quotes, and only an unindented line continues a word.
  bool quoted = false;
  while (true) {
    const std::string opening = quoted ? "'" : "";
    const std::size_t room = width_ - indent - opening.size();
    if (fitting_start(rest, room).size() == rest.size()) {
      put(indent, {{opening + std::string(rest), TextStyle::bold}});
      return;
    }
    const std::size_t most = fitting_start(rest, room - 3).size();
    std::size_t end = 0;
    for (; end < most; ++end) {
      if (rest[end] == '\'') {
        quoted = !quoted;
      } else if (rest[end] == '\\' && !quoted) {
        ++end;
      }
    }
    put(std::exchange(indent, 0),
        {{fmt::format("{}{}{}\\", opening, rest.substr(0, end), quoted ? "'" : ""), TextStyle::bold}});
    rest.remove_prefix(end);
  }
}

void Screen::path(std::size_t indent, std::string_view label, std::string_view text) {
  if (!text.empty()) put(indent, {{std::string(label), TextStyle::faint}, {printable_line(text)}});
}

void Screen::gap() { gap_ = !text_.empty(); }

}  // namespace matrix
