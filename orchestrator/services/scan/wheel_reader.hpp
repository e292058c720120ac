#pragma once

#include <functional>

#include "model/event.hpp"
#include "model/package.hpp"
#include "services/scan/records.hpp"
#include "system/fetch/transfer.hpp"

namespace matrix {

class TorchDb;

/// Makes records of wheels, local or remote, reading only the members that it needs and each of them once.
/// Throws BadBinary for a wheel that cannot be read, and InfrastructureError for one that cannot be fetched.
class WheelReader {
 public:
  /// `listener` hears of each wheel or member that has no record yet.
  WheelReader(Cache cache, Network network, Listener listener);

  PackageFacts extension(const Package& wheel) const;
  /// The file names of its libraries, from its directory alone.
  Strings library_names(const Package& wheel) const;
  /// What a member of a set installs, and whether it may use torch; see OpenWheel. One that torch builds on
  /// cannot.
  PackageFacts outline(const Package& wheel, bool under_torch) const;
  /// From the torch database, if that has these bytes. Otherwise large libraries that few extensions take
  /// symbols from, such as libtorch_cuda, are left unread.
  PackageFacts torch(const Package& wheel, const TorchDb& known) const;
  /// With all of torch's own libraries, and their GPU code.
  PackageFacts whole_torch(const Package& wheel) const;
  /// The set of that torch alone, which must outlive it.
  static PackageSet set_of(const PackageFacts& torch);
  /// Reads one of the unread libraries.
  void read_member(const Package& wheel, PackageFacts& facts, const std::string& member) const;

  /// The hash of its bytes, or what stands for that.
  std::string identity_of(const Package& wheel) const;

 private:
  /// What to do with a member, given its installed path and its packed size.
  /// `share` reads it with its GPU code, and once for all wheels of the version that have the same bytes.
  enum class Choice { skip, list, read, share };
  using Chooser = std::function<Choice(const std::string&, std::uint64_t)>;

  PackageFacts scan(const Package& wheel, const std::string& identity, const Chooser& choose) const;
  PackageFacts scan_torch(const Package& wheel, const std::string& identity, bool whole) const;

  Cache cache_;
  Records records_;
  Network network_;
  Listener listener_;
};

}  // namespace matrix
