#include "reports/markdown_text.hpp"

#include <algorithm>

#include "reports/printable.hpp"

namespace matrix::markdown {
namespace {

constexpr std::size_t longest_in_summary = 400;

}  // namespace

std::string literal(std::string_view bytes) {
  const std::string text = shortened(printable_line(bytes), longest_in_summary);
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view letter = std::string_view(text).substr(i, 1);
    const bool starts_link =
        text.compare(i, 3, "://") == 0 ||
        (letter == "." &&
         lower(result.substr(result.size() - std::min<std::size_t>(result.size(), 3))) == "www");
    if (letter == "<") {
      result += "&lt;";
    } else {
      if (starts_link || contains("\\`*_[]>&|~$#", letter)) result += '\\';
      result += letter;
    }
  }
  return result;
}

std::string code(std::string_view bytes) {
  const std::string text = shortened(printable_line(bytes), longest_in_summary);
  return text.empty() || text.find_first_of("`|<") != std::string::npos ? literal(text) : "`" + text + "`";
}

}  // namespace matrix::markdown
