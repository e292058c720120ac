#pragma once

#include <functional>
#include <mutex>

#include "abi/package_facts.hpp"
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

  /// The torch builds that have records here, oldest first. They are listed on first use. Safe for many
  /// threads.
  const std::vector<PackageFacts>& torches();

 private:
  Cache cache_;
  std::once_flag listed_;
  std::vector<PackageFacts> builds_;
};

}  // namespace matrix
