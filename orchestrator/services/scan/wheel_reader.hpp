#pragma once

#include "model/package.hpp"
#include "services/scan/records.hpp"
#include "system/fetch/transfer.hpp"

namespace matrix {

/// Makes records of wheels, local or remote, reading only the members that it needs and each of them once.
/// Throws BadBinary for a wheel that cannot be read, and InfrastructureError for one that cannot be fetched.
class WheelReader {
 public:
  /// `announce` gets a line of progress for each wheel or member that has no record yet.
  WheelReader(Cache cache, Network network, std::function<void(const std::string&)> announce);

  Record extension(const Package& wheel) const;
  /// Large libraries that few extensions take symbols from, such as libtorch_cuda, are left unread.
  Record torch(const Package& wheel) const;
  /// Reads one of those.
  void read_member(const Package& wheel, Record& torch, const std::string& member) const;

 private:
  /// What to do with a member, given its installed path and its packed size.
  enum class Choice { skip, list, read };
  using Chooser = std::function<Choice(const std::string&, std::uint64_t)>;

  std::string identity_of(const Package& wheel) const;
  Record scan(const Package& wheel, const std::string& identity, const Chooser& choose) const;

  Cache cache_;
  Records records_;
  Network network_;
  std::function<void(const std::string&)> announce_;
};

}  // namespace matrix
