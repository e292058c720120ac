#include "system/files/text_file.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <memory>

#include "model/state.hpp"

namespace matrix {
namespace {

/// Converts from an encoding whose byte order mark begins `bytes`, and whose code units have `unit` bytes.
std::string to_utf8(std::string bytes, const char* encoding, std::size_t unit) {
  iconv_t opened = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    throw InfrastructureError(State::error, fmt::format("this system's iconv cannot read {}", encoding));
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t left = bytes.size();
  std::size_t room = text.size();
  while (left > 0 && iconv(converter.get(), &from, &left, &to, &room) == static_cast<std::size_t>(-1)) {
    constexpr std::string_view replacement = "\uFFFD";
    to += replacement.copy(to, replacement.size());
    room -= replacement.size();
    const std::size_t skipped = std::min(unit, left);
    from += skipped;
    left -= skipped;
  }
  text.resize(text.size() - room);
  return text;
}

}  // namespace

std::string decode_text(std::string bytes) {
  using namespace std::string_view_literals;
  if (starts_with_any(bytes, {"\xff\xfe\0\0"sv, "\0\0\xfe\xff"sv})) {
    bytes = to_utf8(std::move(bytes), "UTF-32", 4);
  } else if (starts_with_any(bytes, {"\xff\xfe", "\xfe\xff"})) {
    bytes = to_utf8(std::move(bytes), "UTF-16", 2);
  }
  // Files that were joined have marks in the middle. A log of a terminal has "\r\r\n" for one line end.
  bytes = replace_all(replace_all(std::move(bytes), "\ufeff", ""), "\r\r\n", "\n");
  return replace_all(replace_all(std::move(bytes), "\r\n", "\n"), "\r", "\n");
}

std::string read_text_file(const fs::path& file, std::size_t limit) {
  const auto refusal = [&](const std::string& problem) {
    return BadInput(fmt::format("{}: {}", file.string(), problem));
  };
  std::string bytes;
  try {
    bytes = read_file(file, limit + 1);
  } catch (const fs::filesystem_error& failure) {
    throw refusal(failure.code().message());
  }
  if (bytes.size() > limit) throw refusal("the file is larger than the limit of " + byte_size(limit));
  std::string text = decode_text(std::move(bytes));
  if (text.find('\0') != std::string::npos)
    throw refusal("it is neither UTF-8, nor UTF-16 with a byte order mark");
  return text;
}

}  // namespace matrix
