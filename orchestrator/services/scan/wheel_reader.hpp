#pragma once

#include <functional>

#include "model/event.hpp"
#include "model/package.hpp"
#include "services/scan/records.hpp"
#include "system/fetch/transfer.hpp"

namespace matrix {

/// Makes records of wheels, local or remote, reading only the members that it needs and each of them once.
/// Throws BadBinary for a wheel that cannot be read, and InfrastructureError for one that cannot be fetched.
class WheelReader {
 public:
  /// `listener` hears of each wheel or member that has no record yet.
  WheelReader(Cache cache, Network network, Listener listener);

  PackageFacts extension(const Package& wheel) const;
  /// Large libraries that few extensions take symbols from, such as libtorch_cuda, are left unread.
  PackageFacts torch(const Package& wheel) const;
  /// The set of that torch alone, which must outlive it.
  static PackageSet set_of(const PackageFacts& torch);
  /// Reads one of the unread libraries.
  void read_member(const Package& wheel, PackageFacts& torch, const std::string& member) const;

 private:
  /// What to do with a member, given its installed path and its packed size.
  enum class Choice { skip, list, read };
  using Chooser = std::function<Choice(const std::string&, std::uint64_t)>;

  std::string identity_of(const Package& wheel) const;
  PackageFacts scan(const Package& wheel, const std::string& identity, const Chooser& choose) const;

  Cache cache_;
  Records records_;
  Network network_;
  Listener listener_;
};

}  // namespace matrix
