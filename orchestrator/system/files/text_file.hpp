#pragma once

// The one reader of text that users save, in whatever way their editor or shell wrote it.

#include "system/files/files.hpp"

namespace matrix {

/// Turns saved bytes into UTF-8 with no byte order marks and "\n" for line ends. UTF-16 and UTF-32 are known
/// by their mark, and a broken character in them becomes U+FFFD. Other bytes stay, valid UTF-8 or not.
std::string decode_text(std::string bytes);

/// A file's text, as `decode_text` gives it. Throws BadInput with the file's name if the file cannot be read,
/// has more than `limit` bytes, or is not text.
std::string read_text_file(const fs::path& file, std::size_t limit = 2'000'000'000);

}  // namespace matrix
