#pragma once

#include <string>
#include <string_view>

namespace matrix {

/// A zstd frame with a checksum.
std::string compress(std::string_view bytes);
/// Throws BadBinary for anything else, and for a frame that would unpack to more than a record can hold.
std::string decompress(std::string_view frame);

}  // namespace matrix
