#include "reports/printable.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace matrix {
namespace {

constexpr char32_t replacement = 0xFFFD;

struct Character {
  char32_t code = replacement;
  std::size_t size = 1;
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size == 0) return {lead, 1};
  if (size == 1 || size > 4 || size > text.size()) return {};
  char32_t code = lead & (0x7FU >> size);
  for (const unsigned char next : text.substr(1, size - 1)) {
    if ((next & 0xC0U) != 0x80) return {};
    code = (code << 6U) | (next & 0x3FU);
  }
  constexpr std::array<char32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
  if (code < smallest[size] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return {};
  return {code, size};
}

/// Controls beyond ASCII, what reorders or breaks the text around it, and what XML forbids.
bool is_unsafe(char32_t code) {
  return (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069) || (code >= replacement && code <= 0xFFFF);
}

/// The length of the colour or erase-line code that compilers write, if `text` starts with one.
std::size_t colour_code_size(std::string_view text) {
  if (!text.starts_with("\x1b[")) return 0;
  const std::size_t end = text.find_first_not_of("0123456789;", 2);
  return end != std::string_view::npos && (text[end] == 'm' || text[end] == 'K') ? end + 1 : 0;
}

std::size_t character_width(char32_t code) {
  const bool wide = (code >= 0x1100 && code <= 0x115F) || (code >= 0x231A && code <= 0x23F3) ||
                    (code >= 0x25FD && code <= 0x27BF && (code < 0x2713 || code > 0x2718)) ||
                    (code >= 0x2B1B && code != replacement);
  return wide ? 2 : 1;
}

}  // namespace

std::string printable(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    // Nearly all text is plain ASCII, which is copied a stretch at a time.
    const auto plain = static_cast<std::size_t>(
        std::ranges::find_if(bytes, [](unsigned char byte) { return byte < ' ' || byte > '~'; }) -
        bytes.begin());
    if (plain > 0) {
      text += bytes.substr(0, plain);
      bytes.remove_prefix(plain);
      continue;
    }
    if (const std::size_t skipped = bytes.starts_with("\r\n") ? 1 : colour_code_size(bytes)) {
      bytes.remove_prefix(skipped);
      continue;
    }
    const auto [code, size] = first_character(bytes);
    if (code == '\t') {
      text += "    ";
    } else if (code < ' ' && code != '\n') {
      text += {'\xE2', '\x90', static_cast<char>(0x80 + code)};  // U+2400 and on
    } else {
      text += is_unsafe(code) ? std::string_view("\uFFFD") : bytes.substr(0, size);
    }
    bytes.remove_prefix(size);
  }
  return text;
}

std::string printable_line(std::string_view bytes) {
  std::string text = printable(bytes);
  std::ranges::replace(text, '\n', ' ');
  return text;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const auto [code, size] = first_character(text);
    width += character_width(code);
    text.remove_prefix(size);
  }
  return width;
}

std::string_view fitting_start(std::string_view text, std::size_t width) {
  std::size_t end = 0;
  for (std::size_t used = 0; end < text.size();) {
    const auto [code, size] = first_character(text.substr(end));
    used += character_width(code);
    if (used > width && end > 0) break;
    end += size;
  }
  return text.substr(0, end);
}

std::string shortened(std::string_view text, std::size_t width) {
  if (fitting_start(text, width).size() == text.size()) return std::string(text);
  return std::string(fitting_start(text, width - 1)) + "…";
}

Strings wrapped(std::string_view text, std::size_t width) {
  Strings result;
  while (true) {
    const std::size_t fits = fitting_start(text, width).size();
    if (fits == text.size()) break;
    const std::size_t space = text.rfind(' ', fits);
    const bool at_space =
        space != std::string_view::npos && space > text.substr(0, fits).find_first_not_of(' ');
    result.emplace_back(text.substr(0, at_space ? space : fits));
    text.remove_prefix(at_space ? space + 1 : fits);
  }
  result.emplace_back(text);
  return result;
}

}  // namespace matrix
