#pragma once

#include <future>
#include <mutex>
#include <tuple>

#include "abi/library.hpp"
#include "services/scan/records.hpp"

namespace matrix {

/// The libraries that have been read from the disk, each once however many hard links lead to it. Past
/// `budget` bytes, those that have gone unused longest are forgotten. Safe for many threads.
class LibraryMemory {
 public:
  explicit LibraryMemory(std::size_t budget = 96'000'000) : budget_(budget) {}

  /// Keeps a record, for later runs, of each library inside `folder`. Nobody may edit the files there.
  void keep_records(const Records& records, const std::string& folder);

  /// Null if there is no such file. Throws BadBinary, which calls the file `name`.
  std::shared_ptr<const Library> read(const std::string& path, const std::string& name);
  std::shared_ptr<const Library> read(const std::string& path) { return read(path, path); }

 private:
  /// Device, inode, size, and the time of the last change in nanoseconds.
  using Identity = std::tuple<std::uint64_t, std::uint64_t, std::int64_t, std::int64_t>;
  struct Entry {
    std::shared_future<std::shared_ptr<const Library>> library;
    std::size_t bytes = 0;
    std::uint64_t last_use = 0;
  };
  Library load(const std::string& path, const std::string& name, const Identity& identity) const;
  void account(const Identity& identity, std::size_t bytes);

  std::size_t budget_;
  const Records* records_ = nullptr;
  std::string recorded_folder_;
  std::mutex mutex_;
  std::map<Identity, Entry> entries_;
  std::size_t bytes_ = 0;
  std::uint64_t clock_ = 0;
};

/// This machine's files as they are when first asked for. For one thread.
class DiskSource : public LibrarySource {
 public:
  /// `moved` gives, for each folder that has moved, the folder in which its files lie now.
  explicit DiskSource(LibraryMemory& memory, StringMap moved = {})
      : memory_(memory), moved_(std::move(moved)) {}
  /// Where the file that was at `path` lies now.
  std::string locate(const std::string& path) const;
  const Library* open(const std::string& path) override;
  bool exists(const std::string& path) override;

 private:
  LibraryMemory& memory_;
  StringMap moved_;
  std::map<std::string, std::shared_ptr<const Library>> opened_;
};

}  // namespace matrix
