#include "torchdb/frames.hpp"

#include <zstd.h>

#include <memory>

#include "system/binary/archive.hpp"
#include "system/binary/packing.hpp"

namespace matrix {

std::string compress(std::string_view bytes) {
  const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 19);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size =
      ZSTD_compress2(context.get(), frame.data(), frame.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw std::runtime_error(ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

std::string decompress(std::string_view frame) {
  constexpr std::size_t limit = 100'000'000;
  const std::size_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > limit) damaged_record();
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), size, frame.data(), frame.size()) != size) damaged_record();
  return bytes;
}

}  // namespace matrix
