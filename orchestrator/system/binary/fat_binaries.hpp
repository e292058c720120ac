#pragma once

#include <cstdint>
#include <map>

#include "model/gpu.hpp"

namespace matrix {

/// A range of bytes in an open file. The range is read in pieces, since a mapping would keep the pages around
/// each piece in memory.
struct FilePart {
  int file = -1;  ///< The file descriptor, which this struct does not own.
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  /// The first `limit` bytes of the range, or as many as there are.
  std::string front(std::size_t limit) const;
  /// A part of the range, as `substr` gives, but empty if `from` is past the end.
  FilePart part(std::uint64_t from, std::uint64_t limit = UINT64_MAX) const;
};

/// Collects the targets of a library's GPU code from the headers of its fat binaries. Damaged data is
/// skipped.
class FatBinaries {
 public:
  /// Reads a section of NVIDIA's code, such as .nv_fatbin.
  void read_cuda(FilePart section);
  /// Reads a section of AMD's code, .hip_fatbin.
  void read_hip(FilePart section);

  /// The GPU code of all sections that were read.
  DeviceCode code() const;
  /// Whether a section for AMD's GPUs named no target, as when its code lies in other wheels.
  bool has_unread_hip() const { return unread_hip_; }

 private:
  void read_images(FilePart images);
  /// Reads the start of an uncompressed offload bundle, and returns the bundle's size according to its
  /// entries.
  std::uint64_t read_bundle(std::string_view head);
  void count(Strings targets);

  std::map<Strings, std::size_t> counts_;
  std::pair<unsigned, unsigned> ptx_isa_;
  bool unread_hip_ = false;
};

/// The GPU targets that torch was compiled for, read from the constants of libtorch_python. Empty for a CPU
/// build.
DeviceCode torch_targets_in(std::string_view constants);

}  // namespace matrix
