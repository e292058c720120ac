#include "reports/printable.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>

namespace matrix {
namespace {

constexpr utf8proc_int32_t replacement = 0xFFFD;
constexpr utf8proc_int32_t emoji_selector = 0xFE0F;

struct Character {
  utf8proc_int32_t code = replacement;
  std::size_t size = 1;
};

/// Decodes the first character. A byte that begins none stands for U+FFFD.
Character first_character(std::string_view text) {
  utf8proc_int32_t code = 0;
  const utf8proc_ssize_t size =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  return size > 0 ? Character{code, static_cast<std::size_t>(size)} : Character();
}

/// Whether a character is a control, breaks or reorders the text around it, or is forbidden in XML.
bool is_unsafe(utf8proc_int32_t code) {
  constexpr std::array categories{UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_ZL, UTF8PROC_CATEGORY_ZP};
  constexpr std::array directions{UTF8PROC_BIDI_CLASS_LRE, UTF8PROC_BIDI_CLASS_RLE, UTF8PROC_BIDI_CLASS_LRO,
                                  UTF8PROC_BIDI_CLASS_RLO, UTF8PROC_BIDI_CLASS_PDF, UTF8PROC_BIDI_CLASS_LRI,
                                  UTF8PROC_BIDI_CLASS_RLI, UTF8PROC_BIDI_CLASS_FSI, UTF8PROC_BIDI_CLASS_PDI};
  return std::ranges::count(categories, utf8proc_category(code)) > 0 ||
         std::ranges::count(directions, utf8proc_get_property(code)->bidi_class) > 0 ||
         (code >= replacement && code <= 0xFFFF);
}

/// The length of the colour or erase-line code that compilers write, if `text` starts with one.
std::size_t colour_code_size(std::string_view text) {
  if (!text.starts_with("\x1b[")) return 0;
  const std::size_t end = text.find_first_not_of("0123456789;", 2);
  return end != std::string_view::npos && (text[end] == 'm' || text[end] == 'K') ? end + 1 : 0;
}

std::size_t character_width(utf8proc_int32_t code) {
  // The selector has no width itself, but makes a narrow symbol before it an emoji of two columns.
  return code == emoji_selector ? 1 : static_cast<std::size_t>(utf8proc_charwidth(code));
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
    } else if (code == '\n') {
      text += '\n';
    } else if (code < ' ') {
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

std::string without_ci_commands(std::string_view text) {
  Strings all = split(text, '\n');
  for (std::string& line : all) {
    const std::size_t start = line.find("::");
    // The runner trims any Unicode space. A C++ name may start with two colons too.
    const bool is_first = start != std::string::npos &&
                          std::all_of(line.data(), line.data() + start,
                                      [](unsigned char byte) { return byte <= ' ' || byte > '~'; });
    if (is_first && starts_with_any(lower(line.substr(start + 2, 16)),
                                    {"error", "warning", "notice", "debug", "group", "endgroup", "echo",
                                     "add-", "set-", "save-", "stop-", "remove-"}))
      line.insert(start, "\\");
    line = replace_all(replace_all(std::move(line), "##[", "##\\["), "##vso[", "##vso\\[");
  }
  return join(all, "\n");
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
