#pragma once

#include <mutex>

#include "abi/link.hpp"
#include "system/cache/cache.hpp"

namespace matrix {

/// What the loader needs to know of a wheel, in a hundredth of its size.
struct Record {
  struct File {
    Library library;
    std::string unreadable;  ///< Why the member is no library.
  };

  std::string identity;  ///< The wheel's hash, or where the index gives none, its URL and stamp.
  std::string name;
  std::string version;
  std::string cuda;                   ///< Of a torch.
  Strings requirements;               ///< As its metadata has them.
  std::map<std::string, File> files;  ///< By their paths once installed.
};

/// Records in the cache. A torch's large libraries have records of their own, made when first needed.
class Records {
 public:
  explicit Records(Cache cache) : cache_(std::move(cache)) {}

  static Key extension_key(const std::string& identity);
  static Key torch_key(const std::string& identity);
  static Key member_key(const std::string& identity, const std::string& member);

  /// The stored record, or the one that `make` returns, which is then stored. A damaged one is made again.
  Record obtain(const Key& key, const std::function<Record()>& make) const;
  /// Fills in those unread libraries of a torch that have records.
  void complete(Record& torch) const;

  /// Sets which of the recorded torch builds have all that a row takes from torch, if it lacks some here.
  /// The builds are listed on first use. Safe for many threads.
  void name_fitting_builds(LinkResult& result);

 private:
  Cache cache_;
  std::once_flag listed_;
  std::vector<Record> builds_;  ///< Oldest first.
};

}  // namespace matrix
