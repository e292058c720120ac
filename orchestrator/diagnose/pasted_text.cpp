#include "diagnose/pasted_text.hpp"

#include <algorithm>

#include "diagnose/loader_error.hpp"
#include "text/text.hpp"

namespace matrix {
namespace {

constexpr std::size_t narrowest = 30;    // Nothing wraps its lines sooner.
constexpr std::size_t most_lines = 200;  // Of one message.

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// `line` less the words with which the line before begins too, numbers aside: a time, a rank, pytest's "E".
std::string_view without_prefix(std::string_view line, std::string_view before) {
  std::size_t prefix = 0;
  for (std::size_t at = 0, other = 0; at < line.size() && other < before.size();) {
    if (is_digit(line[at]) && is_digit(before[other])) {
      at = line.find_first_not_of("0123456789", at);
      other = before.find_first_not_of("0123456789", other);
    } else if (line[at++] != before[other++]) {
      break;
    } else if (line[at - 1] == ' ' || line[at - 1] == '\t') {
      prefix = at;
    }
  }
  return line.substr(prefix);
}

bool complains(std::string_view text) { return find_loader_error(text).has_value(); }

/// A wrap may have eaten the blank after a colon or a comma.
std::string glued(const std::string& left, std::string_view right) {
  const bool spaced =
      (left.ends_with(':') || left.ends_with(',') || left.ends_with(", version")) && !right.starts_with(' ');
  return left + (spaced ? " " : "") + std::string(right);
}

/// The lines around a complaint, as they are put together again.
class Message {
 public:
  explicit Message(const Strings& lines) : lines_(lines) {}

  /// Looks for a complaint whose phrase ends in this line. It may begin in one of the two before.
  bool ends_at(std::size_t line) {
    first_ = last_ = line;
    Strings ways{lines_[line]};
    while (std::ranges::none_of(ways, complains)) {
      if (first_ == 0 || first_ + 2 == last_) return false;
      Strings longer;
      for (const std::string& way : ways) {
        const std::string rest = way.substr(std::min(prefix_of(first_), way.size()));
        const std::string& before = lines_[first_ - 1];
        append(longer,
               {before + rest, before.substr(0, before.find_last_not_of(' ') + 1) + ' ' + trim(rest)});
      }
      ways = std::move(longer);
      --first_;
    }
    text_ = *std::ranges::find_if(ways, complains);
    return true;
  }

  std::string whole() {
    take_lines_before();
    take_lines_after();
    // What is left of a mangled name is told from other words by whether it demangles.
    for (std::size_t line = last_ + 1; line < std::min(lines_.size(), last_ + most_lines); ++line)
      text_.append("\n").append(body(line));
    return text_;
  }

 private:
  std::string_view body(std::size_t line) const { return without_prefix(lines_[line], lines_[line - 1]); }
  std::size_t prefix_of(std::size_t line) const { return lines_[line].size() - body(line).size(); }

  /// A line that was wrapped is no shorter than its rest, unless it was wrapped between words.
  void take_lines_before() {
    for (std::size_t taken = 0; first_ > 0 && taken < most_lines; ++taken) {
      const std::string& before = lines_[first_ - 1];
      const std::string last_word = before.substr(before.rfind(' ') + 1);
      const bool cut = before.size() >= narrowest && before.size() + 1 >= lines_[first_].size() &&
                       (contains(last_word, "/") || contains(before, ": ") ||
                        before.size() == lines_[first_].size() || contains(before, ".so"));
      if (contains(text_, "Error: ") || !(cut || before.ends_with(':') || before.ends_with(": "))) return;
      text_ = glued(before, std::string_view(text_).substr(std::min(prefix_of(first_), text_.size())));
      --first_;
    }
  }

  void take_lines_after() {
    while (last_ + 1 < lines_.size() && last_ < first_ + most_lines) {
      const std::string_view more = body(last_ + 1);
      const std::size_t width = lines_[last_].size();
      const bool full =
          last_ > first_ && width == lines_[last_ - 1].size() && lines_[last_ + 1].size() <= width;
      const bool open = (contains(text_, "(required by ") &&
                         text_.find(')', text_.find("(required by ")) == std::string::npos) ||
                        text_.ends_with(',') || text_.ends_with(", ") ||
                        starts_with_any(more, {", version ", " version "});
      // One word with an underscore in it is no line of its own.
      const bool fragment = width >= std::max(narrowest, lines_[last_ + 1].size()) &&
                            !contains(text_, ": _Z") && more.find_first_of(" :") == std::string::npos &&
                            contains(more, "_");
      if (!(full || open || fragment) || complains(lines_[last_ + 1])) return;
      text_ = glued(text_, more);
      ++last_;
    }
  }

  const Strings& lines_;
  std::size_t first_ = 0;
  std::size_t last_ = 0;
  std::string text_;
};

}  // namespace

Strings plain_lines(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("\x1b[")) {
      at = std::min(text.find_first_not_of("0123456789;", at + 2), text.size());
    } else if (text[at] != '\r') {
      plain += text[at];
    }
  }
  return lines(plain);
}

std::string without_prefixes(const Strings& lines) {
  std::string text;
  for (std::size_t line = 0; line < lines.size(); ++line)
    text.append(without_prefix(lines[line], line == 0 ? std::string_view() : lines[line - 1])).append("\n");
  return text;
}

std::string unwrap_loader_error(std::string_view text) {
  const Strings lines = plain_lines(text);
  Message message(lines);
  for (std::size_t line = 0; line < lines.size(); ++line) {
    if (message.ends_at(line)) return message.whole();
  }
  return join(lines, "\n");
}

std::string joined_pairs(std::string_view text) {
  const Strings lines = plain_lines(text);
  std::string pairs;
  for (std::size_t line = 1; line < lines.size(); ++line) {
    const std::string rest = trim(without_prefix(lines[line], lines[line - 1]));
    for (const char* gap : {"", " "}) pairs += trim(lines[line - 1]) + gap + rest + '\n';
  }
  return pairs;
}

}  // namespace matrix
