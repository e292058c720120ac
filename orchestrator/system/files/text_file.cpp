#include "system/files/text_file.hpp"

#include <fmt/format.h>
#include <iconv.h>
#include <unistd.h>

#include <cerrno>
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

void read_text_in_pieces(int descriptor, const std::function<void(std::string)>& take) {
  using namespace std::string_view_literals;
  constexpr std::size_t piece_size = 1 << 21;
  constexpr std::size_t overlap = 1 << 16;
  std::string bytes;
  std::string mark;
  for (bool is_first = true;; is_first = false) {
    std::size_t size = bytes.size();
    bytes.resize(piece_size);
    while (size < piece_size) {
      const ssize_t count = read(descriptor, bytes.data() + size, piece_size - size);
      if (count == 0) break;
      if (count < 0 && errno != EINTR)
        throw BadInput("cannot read the text: " + std::generic_category().message(errno));
      if (count > 0) size += static_cast<std::size_t>(count);
    }
    bytes.resize(size);
    std::string text = decode_text(mark + bytes);
    // Part of a line could be read as another message than the whole line is.
    if (const std::size_t end = text.rfind('\n'); size == piece_size && text.size() - end < overlap / 8)
      text.resize(end + 1);
    if (const std::size_t end = text.find('\n'); !is_first && end < overlap / 8) text.erase(0, end + 1);
    take(std::move(text));
    if (size < piece_size) return;
    for (const std::string_view one : {"\xff\xfe"sv, "\xfe\xff"sv, "\xff\xfe\0\0"sv, "\0\0\xfe\xff"sv}) {
      if (is_first && bytes.starts_with(one)) mark = one;
    }
    bytes.erase(0, piece_size - overlap);
  }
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
