#pragma once

#include <atomic>
#include <future>
#include <span>

#include "system/fetch/transfer.hpp"
#include "system/files/files.hpp"

namespace matrix {

/// A file on a server, read in pieces by HTTP byte range. The local file `spill` holds the latest piece,
/// which can be read while it arrives. If the server refuses ranges, the whole file is downloaded there,
/// once. Every fault throws InfrastructureError.
class RemoteFile {
 public:
  RemoteFile(Network network, std::string url, const fs::path& spill);
  RemoteFile(const RemoteFile&) = delete;
  RemoteFile& operator=(const RemoteFile&) = delete;
  ~RemoteFile() { abandoned_ = true; }

  std::uint64_t size() const { return size_; }
  /// What the server said of the file at first. Each later piece must be of the same file.
  const FileVersion& version() const { return version_; }
  /// How many bytes have come over the network.
  std::uint64_t fetched() const { return spilled_ ? size_ : fetched_; }
  /// Whether the whole file was downloaded to `spill`. If so, read that file and do not call `read`.
  bool is_spilled() const { return spilled_; }

  /// Downloads the whole file to `spill`, unless it is there.
  void spill();
  /// Announces that about `bytes` will be read in a row, so that few requests fetch them and little more.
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
  FileVersion version_;
  std::uint64_t fetched_ = 0;
  bool spilled_ = false;
  std::uint64_t expected_ = 0;
  std::uint64_t window_start_ = 0;
  std::uint64_t window_size_ = 0;
  Descriptor window_;
  std::atomic<std::uint64_t> arrived_ = 0;
  std::atomic<bool> abandoned_ = false;
  // This member is last, so that its destructor waits for the download while the other members still exist.
  std::future<void> filling_;
};

}  // namespace matrix
