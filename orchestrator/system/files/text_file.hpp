#pragma once

// The one reader of text that users save, in whatever way their editor or shell wrote it.

#include <functional>

#include "system/files/files.hpp"

namespace matrix {

/// Turns saved bytes into UTF-8 with no byte order marks and "\n" for line ends. UTF-16 and UTF-32 are known
/// by their mark, and a broken character in them becomes U+FFFD. Other bytes stay, valid UTF-8 or not.
std::string decode_text(std::string bytes);

/// Reads an open file to its end, and gives `take` its text in pieces of a few megabytes, as `decode_text`
/// gives it. The pieces overlap, so any short passage is whole in one of them.
void read_text_in_pieces(int descriptor, const std::function<void(std::string)>& take);

/// A file's text, as `decode_text` gives it. Throws BadInput with the file's name if the file cannot be read,
/// has more than `limit` bytes, or is not text.
std::string read_text_file(const fs::path& file, std::size_t limit = 2'000'000'000);

}  // namespace matrix
