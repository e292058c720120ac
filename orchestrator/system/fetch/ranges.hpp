#pragma once

#include <atomic>
#include <future>
#include <span>

#include "system/fetch/transfer.hpp"
#include "system/files/files.hpp"

namespace matrix {

/// A file on a server, read in pieces by byte range; `spill` holds the latest piece, which is read while it
/// arrives. Where the server refuses ranges, the whole file is downloaded there, once. Every fault is a
/// InfrastructureError.
class RemoteFile {
 public:
  RemoteFile(Network network, std::string url, const fs::path& spill);
  RemoteFile(const RemoteFile&) = delete;
  RemoteFile& operator=(const RemoteFile&) = delete;
  ~RemoteFile() { abandoned_ = true; }

  std::uint64_t size() const { return size_; }
  /// How many bytes have come over the network.
  std::uint64_t fetched() const { return spilled_ ? size_ : fetched_; }
  /// Whether all of it is in `spill`, which is then the file to read.
  bool is_spilled() const { return spilled_; }

  /// Says that about so many bytes will be read in a row, so that few requests fetch them and little more.
  void expect(std::uint64_t bytes) { expected_ = bytes; }
  /// Fills `buffer` from `offset` on. The bytes must lie within the file.
  void read(std::uint64_t offset, std::span<char> buffer);

 private:
  void open_window(std::uint64_t offset);
  void fill_window();

  Network network_;
  std::string url_;
  fs::path spill_;
  std::uint64_t size_ = 0;
  std::uint64_t fetched_ = 0;
  bool spilled_ = false;
  std::uint64_t expected_ = 0;
  std::uint64_t window_start_ = 0;
  std::uint64_t window_size_ = 0;
  Descriptor window_;
  std::atomic<std::uint64_t> arrived_ = 0;
  std::atomic<bool> abandoned_ = false;
  // Last, so that it is waited for while the rest still stands.
  std::future<void> filling_;
};

}  // namespace matrix
