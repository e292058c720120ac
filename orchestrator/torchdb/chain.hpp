#pragma once

#include <deque>

#include "abi/package_facts.hpp"
#include "abi/torch_release.hpp"
#include "torchdb/name_pool.hpp"

namespace matrix {

/// All that the database holds of one torch for one processor.
struct TorchRecord {
  TorchSummary summary;
  std::vector<PackageFacts> wheels;  ///< One for each of the summary's. Their libraries have no imports.
  SymbolSet layouts;
  SymbolSet landmarks;
};

/// Record files that share a NamePool: each holds only the names that are new with it, and of each set only
/// how it differs from the one before. docs/torchdb.md has the format. A file's body is unpacked when
/// any body is first needed. Every fault is a BadInput that names the file. Safe for many threads.
class Chain {
 public:
  /// Whether the file is the first of a chain.
  static bool is_first(const std::string& name, std::string_view bytes);

  /// The bytes must outlive the chain. Not once a body has been needed.
  void append(const std::string& name, std::string_view bytes, bool shipped);

  std::size_t size() const { return files_.size(); }
  const TorchSummary& summary(std::size_t place) const { return files_[place].summary; }
  const TorchRelease& release(std::size_t place) const;
  TorchRecord record(std::size_t place) const;

  /// The bytes of the file that would come next. The chain is of no further use.
  std::string pack_next(const TorchRecord& record) &&;

 private:
  struct File {
    std::string name;
    std::string_view bytes;
    std::uint64_t follows = 0;  ///< The `symbol_key` of the file before it; 0 for the first.
    TorchSummary summary;
    std::string_view frame;
    std::string body;
    std::vector<SymbolSet> sets;
    TorchRelease release;
    std::string_view libraries;  ///< The rest of the body.
  };
  static File open(const std::string& name, std::string_view bytes);
  void unpack_bodies() const;
  void unpack_body(File& file) const;

  mutable std::deque<File> files_;
  mutable std::once_flag unpacked_;
  mutable std::exception_ptr fault_;
  mutable NamePool pool_;
  mutable std::map<std::string, std::shared_ptr<const Runs>> latest_;  ///< By the label of each set.
};

}  // namespace matrix
