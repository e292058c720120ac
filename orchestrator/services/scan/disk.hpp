#pragma once

#include <future>
#include <mutex>
#include <tuple>

#include "abi/library.hpp"

namespace matrix {

/// The libraries that have been read from the disk, each once however many hard links lead to it. Past
/// `budget` bytes, those that have gone unused longest are forgotten. Safe for many threads.
class LibraryMemory {
 public:
  explicit LibraryMemory(std::size_t budget = 96'000'000) : budget_(budget) {}

  /// Null if there is no such file. Throws BadBinary.
  std::shared_ptr<const Library> read(const std::string& path);

 private:
  /// Device, inode, size, and the time of the last change in nanoseconds.
  using Identity = std::tuple<std::uint64_t, std::uint64_t, std::int64_t, std::int64_t>;
  struct Entry {
    std::shared_future<std::shared_ptr<const Library>> library;
    std::size_t bytes = 0;
    std::uint64_t last_use = 0;
  };
  void account(const Identity& identity, std::size_t bytes);

  std::size_t budget_;
  std::mutex mutex_;
  std::map<Identity, Entry> entries_;
  std::size_t bytes_ = 0;
  std::uint64_t clock_ = 0;
};

/// This machine's files as they are when first asked for. For one thread.
class DiskSource : public LibrarySource {
 public:
  explicit DiskSource(LibraryMemory& memory) : memory_(memory) {}
  const Library* open(const std::string& path) override;
  bool exists(const std::string& path) override;

 private:
  LibraryMemory& memory_;
  std::map<std::string, std::shared_ptr<const Library>> opened_;
};

}  // namespace matrix
