#pragma once

#include <string>
#include <string_view>

namespace matrix {

// These functions compress and decompress with zstd.

/// Compresses the bytes into one zstd frame with a checksum.
std::string compress(std::string_view bytes);
/// The contents of a zstd frame. Throws BadBinary if the frame is damaged, or would unpack to more than 100
/// MB.
std::string decompress(std::string_view frame);
/// Up to `limit` bytes from the start of a frame's contents; empty if they cannot be decompressed. The frame
/// may be cut off or damaged after those bytes.
std::string decompress_front(std::string_view frame, std::size_t limit);

}  // namespace matrix
