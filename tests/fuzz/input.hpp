#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>

#include "system/files/files.hpp"

namespace matrix {

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// A promise of the reader. libFuzzer keeps the input that breaks one.
inline void require(bool holds) {
  if (!holds) std::abort();
}

/// Bytes under a path, for the readers that want a file. They never reach a disk.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes) : file_(memfd_create("input", 0)) { file_.write(bytes); }
  fs::path path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

 private:
  Descriptor file_;
};

}  // namespace matrix
