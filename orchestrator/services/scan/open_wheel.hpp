#pragma once

#include <optional>

#include "abi/package_facts.hpp"
#include "model/event.hpp"
#include "model/package.hpp"
#include "system/cache/cache.hpp"
#include "system/fetch/ranges.hpp"

namespace matrix {

/// A wheel, local or remote, of which only what is asked for is fetched. For one thread.
class OpenWheel {
 public:
  OpenWheel(const Package& wheel, const Cache& cache, const Network& network, Listener listener);

  const Archive& archive() const { return *archive_; }
  /// Where an installer puts a member, relative to site-packages.
  static std::string installed_path(const std::string& member);

  /// Its metadata, and what torch/version.py says.
  PackageFacts describe() const;
  PackageFacts::File library(const Archive::Member& member, bool with_device_code = false) const;
  /// Says that many small members, of about so many bytes together, are read next.
  void read_ahead(std::uint64_t bytes) { ahead_ = bytes; }
  /// Tells the listener how much was fetched.
  void report() const;

 private:
  Package wheel_;
  Listener listener_;
  Entry scratch_;
  std::uint64_t ahead_ = 0;
  std::optional<RemoteFile> remote_;
  std::unique_ptr<Archive> archive_;
};

}  // namespace matrix
