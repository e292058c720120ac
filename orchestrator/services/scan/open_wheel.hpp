#pragma once

#include <optional>

#include "abi/package_facts.hpp"
#include "abi/prefix_scan.hpp"
#include "model/event.hpp"
#include "model/package.hpp"
#include "system/cache/cache.hpp"
#include "system/fetch/ranges.hpp"

namespace matrix {

/// A local or remote wheel that is open for reading. Throws InfrastructureError if the server has
/// another file than `wheel` describes. For one thread.
class OpenWheel {
 public:
  /// How much of a remote wheel is downloaded. Only a whole wheel can be checked against its hash.
  enum class Download { parts, whole };

  OpenWheel(const Package& wheel, const Cache& cache, const Network& network, Listener listener,
            Download download = Download::parts);

  /// The wheel as a local file, for as long as this object lives, if all of it is here. Otherwise the wheel
  /// as it was given.
  const Package& source() const { return source_; }
  /// Whether the wheel is remote, and all of it has been downloaded.
  bool is_downloaded() const { return remote_ && remote_->is_spilled(); }
  const Archive& archive() const { return *archive_; }
  /// Where an installer puts a member, relative to site-packages.
  static std::string installed_path(const std::string& member);

  /// The wheel's metadata and, for a torch, the CUDA version and commit in torch/version.py.
  PackageFacts describe() const;
  /// Parses a member that is a shared library, and on request lists its GPU code. If the member cannot be
  /// parsed, the result's `unreadable` says why.
  PackageFacts::File library(const Archive::Member& member, bool with_device_code = false) const;
  /// Reads the metadata, lists the wheel's libraries, and finds out whether they may use torch. With
  /// `under_torch`, for a package that torch itself needs, they count as not using torch.
  PackageFacts outline(bool under_torch);
  /// Whether any of the wheel's Python files names RTLD_LAZY.
  bool binds_lazily();
  /// Announces that many small members, of about `bytes` together, are read next, so that one request fetches
  /// them.
  void read_ahead(std::uint64_t bytes) { ahead_ = bytes; }
  /// Tells the listener how much was fetched.
  void report() const;

 private:
  bool may_use_torch(const Metadata& metadata, const std::vector<const Archive::Member*>& libraries);
  /// Reads as little of a library's start as shows whether the library uses torch.
  PrefixScan::Answer scan_prefix(const Archive::Member& member);

  Package wheel_;
  Package source_ = wheel_;
  Listener listener_;
  Entry scratch_;
  std::uint64_t ahead_ = 0;
  /// The most bytes that the first request for a member may fetch.
  std::uint64_t at_most_ = std::numeric_limits<std::uint64_t>::max();
  std::optional<RemoteFile> remote_;
  std::unique_ptr<Archive> archive_;
};

}  // namespace matrix
