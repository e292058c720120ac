#pragma once

#include <future>
#include <mutex>
#include <set>
#include <tuple>

#include "abi/library.hpp"
#include "services/scan/records.hpp"

namespace matrix {

/// An in-memory cache of parsed shared libraries. Each file is read once, however many hard links lead to it.
/// Past `budget` bytes, the least recently used libraries are dropped. Safe for many threads.
class LibraryCache {
 public:
  explicit LibraryCache(std::size_t budget = 96'000'000) : budget_(budget) {}

  /// Also stores each library inside `folder` in `records`, for later runs. Nobody may edit the files there.
  void keep_records(const WheelRecords& records, const std::string& folder);

  /// The library at `path`; null if there is no such file. An unreadable file throws BadBinary, whose message
  /// calls the file `name`.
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
  /// Records the size of a library that was just read, and drops old entries until the budget holds.
  void account(const Identity& identity, std::size_t bytes);

  std::size_t budget_;
  const WheelRecords* records_ = nullptr;
  std::string recorded_folder_;
  std::mutex mutex_;
  std::map<Identity, Entry> entries_;
  std::size_t bytes_ = 0;
  std::uint64_t clock_ = 0;
};

/// Gives the linkage check this machine's libraries, each as it was when it was first opened. For one thread.
class DiskSource : public LibrarySource {
 public:
  /// `moved` maps the old path of each folder that has moved to its present path.
  explicit DiskSource(LibraryCache& memory, StringMap moved = {})
      : memory_(memory), moved_(std::move(moved)) {}
  /// Where the file that was at `path` lies now.
  std::string locate(const std::string& path) const;
  const Library* open(const std::string& path) override;
  bool exists(const std::string& path) override;
  /// The paths that have been opened or looked for, as they are now.
  const std::set<std::string>& asked() const { return asked_; }

 private:
  LibraryCache& memory_;
  StringMap moved_;
  std::map<std::string, std::shared_ptr<const Library>> opened_;
  std::set<std::string> asked_;
};

}  // namespace matrix
