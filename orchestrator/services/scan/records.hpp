#pragma once

#include <functional>
#include <mutex>

#include "abi/package_facts.hpp"
#include "system/cache/cache.hpp"

namespace matrix {

/// Stores records in the cache. A record is the metadata and symbol tables of a wheel, in about a hundredth
/// of the wheel's size. A torch's large libraries have records of their own, made when first needed.
class WheelRecords {
 public:
  explicit WheelRecords(Cache cache) : cache_(std::move(cache)) {}

  /// The cache keys of the records of an extension's wheel, a torch's wheel, and one member of a wheel.
  /// `identity` is the wheel's hash, or what stands for it.
  static Key extension_key(const std::string& identity);
  static Key torch_key(const std::string& identity);
  static Key member_key(const std::string& identity, const std::string& member);

  /// The record under `key`. If it is missing or damaged, the result of `make` is stored and returned.
  PackageFacts obtain(const Key& key, const std::function<PackageFacts()>& make) const;
  /// Fills in each unread library of `torch` that has a record of its own.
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
