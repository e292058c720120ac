#pragma once

#include <list>

#include "model/package.hpp"
#include "torchdb/chain.hpp"

namespace matrix {

/// The torch builds that are known in advance. Every fault is a BadInput. Safe for many threads.
class TorchDb {
 public:
  /// The records inside the binary and the user's own, opened when this is first called.
  static const TorchDb& standard();
  /// MATRIX_TORCHDB, or else a folder of the XDG data.
  static fs::path user_folder();

  /// The records in a folder, which need not exist.
  explicit TorchDb(const fs::path& folder, bool with_shipped = false);

  /// Oldest first.
  const std::vector<const TorchSummary*>& summaries() const { return summaries_; }
  TorchRecord record(const TorchSummary& summary) const;
  /// Those for one processor, oldest first.
  TorchReleases releases(const std::string& cpu) const;

  /// The facts of the wheel with this hash, if it was read for a record.
  std::optional<PackageFacts> facts_of(const std::string& sha256) const;
  /// The recorded wheel that an installer would take on this platform, which has no URL but its name.
  static std::optional<Package> wheel_for(const TorchSummary& summary, const Platform& platform);

  /// It changes when a record is added or removed.
  const std::string& identity() const { return identity_; }

  /// Writes a record into the folder, and gives its path. One that is `chained` builds on the folder's last.
  fs::path add(const TorchRecord& record, bool chained) &&;

 private:
  void take(const std::string& name, std::string_view bytes, bool shipped);

  fs::path folder_;
  std::list<std::string> files_;
  std::list<Chain> chains_;
  std::vector<const TorchSummary*> summaries_;
  std::map<const TorchSummary*, std::pair<const Chain*, std::size_t>> places_;
  std::string identity_;
};

}  // namespace matrix
