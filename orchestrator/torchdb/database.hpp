#pragma once

#include <list>

#include "model/package.hpp"
#include "packages/version_ranges.hpp"
#include "torchdb/chain.hpp"

namespace matrix {

/// The recorded Python names of one torch.
struct RecordedNames {
  const TorchSummary* summary = nullptr;  ///< The record that has the names.
  const NameChanges* names = nullptr;
  std::size_t place = 0;

  /// The names of a module; null if this torch has no such module.
  const imports::ModuleNames* find(std::string_view module) const { return names->find(place, module); }
};

/// The database of torch builds whose symbols and layouts were recorded in advance, so that they need not be
/// downloaded. Every fault throws BadInput. The class is safe for many threads.
class TorchDb {
 public:
  /// Opens the records that are built into the program, together with the user's own.
  static TorchDb shipped_and_own() { return TorchDb(user_folder(), true); }
  /// The folder of the user's own records: $MATRIX_TORCHDB, or else matrix/torchdb in the XDG data folder.
  static fs::path user_folder();

  /// Opens the records in `folder`, which need not exist. `with_shipped` adds the records that ship with
  /// matrix.
  explicit TorchDb(const fs::path& folder, bool with_shipped = false);

  /// The summaries of all records, oldest version first.
  const std::vector<const TorchSummary*>& summaries() const { return summaries_; }
  /// Whether some record is of the torch with this git commit.
  bool has_commit(const std::string& commit) const;
  /// The whole record for a summary, which must come from `summaries()`.
  TorchRecord record(const TorchSummary& summary) const;
  /// The releases for one processor, such as "x86_64", oldest first.
  TorchReleases releases(const std::string& cpu) const;

  /// The releases that export a symbol on this processor, or failing that on another. An error does not say
  /// which processor it is from, and nearly every symbol is on both.
  VersionRanges releases_exporting(const std::string& symbol, const std::string& cpu) const;
  /// The Python names of the torch with this version and commit. All builds of a release have the same Python
  /// files, so another's names are given if there are none for this processor and CUDA.
  std::optional<RecordedNames> names_for(const TorchSummary& torch) const;
  /// The releases that have a Python module or a name in one, such as "torch.jit.script".
  VersionRanges releases_having(const std::string& name) const;
  /// The facts of the wheel with this hash. Empty if no record was made from that wheel.
  std::optional<PackageFacts> facts_of(const std::string& sha256) const;
  /// Whether a record was made from the wheel with this hash.
  bool has_wheel(const std::string& sha256) const;
  /// The recorded wheel that an installer would take on this platform; empty if none fits. The result has the
  /// wheel's file name in place of a URL.
  static std::optional<Package> wheel_for(const TorchSummary& summary, const Platform& platform);

  /// Writes a record into the folder, and returns the file's path. With `chained`, the file is stored as a
  /// difference from the folder's last record.
  fs::path add(const TorchRecord& record, bool chained) &&;

 private:
  void take(const std::string& name, std::string_view bytes, bool shipped);

  fs::path folder_;
  std::list<std::string> files_;
  std::list<RecordChain> chains_;
  std::vector<const TorchSummary*> summaries_;
  std::map<const TorchSummary*, std::pair<const RecordChain*, std::size_t>> places_;
};

}  // namespace matrix
