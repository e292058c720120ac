#pragma once

#include <functional>
#include <mutex>

#include "abi/link.hpp"
#include "system/cache/cache.hpp"

namespace matrix {

/// The facts of wheels, kept in the cache in a hundredth of their size.
/// A torch's large libraries have records of their own, made when first needed.
class Records {
 public:
  explicit Records(Cache cache) : cache_(std::move(cache)) {}

  static Key extension_key(const std::string& identity);
  static Key torch_key(const std::string& identity);
  static Key member_key(const std::string& identity, const std::string& member);

  /// The stored record, or the one that `make` returns, which is then stored. A damaged one is made again.
  PackageFacts obtain(const Key& key, const std::function<PackageFacts()>& make) const;
  /// Fills in those unread libraries of a torch that have records.
  void complete(PackageFacts& torch) const;

  /// The evidence, with which of the recorded torch builds have all that a row takes from torch, if it lacks
  /// some here. The builds are listed on first use. Safe for many threads.
  Evidence name_fitting_builds(Linked result);

 private:
  Cache cache_;
  std::once_flag listed_;
  std::vector<PackageFacts> builds_;  ///< Oldest first.
};

}  // namespace matrix
