#pragma once

#include <deque>

#include "abi/package_facts.hpp"
#include "abi/torch_release.hpp"
#include "torchdb/name_changes.hpp"
#include "torchdb/name_pool.hpp"

namespace matrix {

/// All that the database holds of one torch for one processor architecture, such as x86_64.
struct TorchRecord {
  TorchSummary summary;
  /// The facts of each wheel in `summary`. The symbols that their libraries import are not kept.
  std::vector<PackageFacts> wheels;
  SymbolSet layouts;    ///< The sizes and offsets of torch's types, as `layout_entries` writes them.
  SymbolSet landmarks;  ///< The "file:line" of each assertion in torch's headers. An extension that holds
                        ///< these was built with them.
  /// The Python names of a record that is being made, if it has any. `RecordChain::names` gives a stored
  /// one's.
  imports::NamesByModule python;
};

// A file is the line "matrix torch record", the format's number (1), and two to four zstd frames with
// checksums. Numbers are LEB128, and a text is its length and its bytes. The frames are:
//
// 1. The header: the hash of the file that this one builds on, less that file's Python names, or 0; then the
// summary.
// 2. The body: the names that earlier files lack, sorted and front-coded; the hashes of new scopes; the sets;
// and each wheel's libraries.
// 3. For each Python module, the entries that it has gained or lost since the last file that has names.
// 4. The compiler's name and version, if they are known. The third frame is then there even if it is empty.
//
// Symbols, layouts and landmarks are all names of one numbered pool. A set is the list of numbers at which
// its runs start and end, and is stored as its difference from the last set of the same label. All layouts
// are those of _GLIBCXX_USE_CXX11_ABI=1, so that any two compare.

/// A sequence of record files that are stored as differences. The files share a NamePool: each file holds
/// only the names that are new, and only how each symbol set differs from the set before. All bodies are
/// unpacked when the first is needed. Every fault throws a BadInput that names the file. The class is safe
/// for many threads.
class RecordChain {
 public:
  /// Whether the file starts a chain, and so builds on no other file.
  static bool is_first(const std::string& name, std::string_view bytes);

  /// Adds the next file. Unless the file is `shipped` with matrix, its summary names the file as its source.
  /// The bytes must outlive the chain. Add all files before the first call of `release()` or `record()`.
  void append(const std::string& name, std::string_view bytes, bool shipped);

  std::size_t size() const { return files_.size(); }
  /// The summary of the file at this index. This unpacks no bodies.
  const TorchSummary& summary(std::size_t place) const { return files_[place].summary; }
  /// The exports, layouts and landmarks of the file at this index.
  const TorchRelease& release(std::size_t place) const;
  /// The whole record of the file at this index.
  TorchRecord record(std::size_t place) const;

  /// Whether the file at this index has Python names. This unpacks nothing.
  bool has_names(std::size_t place) const { return !files_[place].names.empty(); }
  /// The Python names of all files.
  const NameChanges& names() const;

  /// The bytes of a file that would add `record` to the chain. The chain cannot be used afterwards.
  std::string pack_next(const TorchRecord& record) &&;

 private:
  struct File {
    std::string name;
    std::string_view bytes;     ///< The file up to the end of its body.
    std::uint64_t follows = 0;  ///< The hash of the previous file's bytes; 0 for the first file.
    TorchSummary summary;
    std::string_view frame;  ///< The compressed body.
    std::string_view names;  ///< The compressed Python names; empty if the file has none.
    // The fields below are empty until the body is unpacked.
    std::string body;
    std::vector<SymbolSet> sets;  ///< Each set of names that the record has, such as one library's exports.
    TorchRelease release;
    std::string_view
        libraries;  ///< The part of the body that lists the wheels' libraries, which `record` parses.
  };
  static File open(const std::string& name, std::string_view bytes);
  void unpack_bodies() const;
  void unpack_body(File& file) const;

  mutable std::deque<File> files_;
  mutable std::once_flag unpacked_;
  mutable std::exception_ptr fault_;  ///< The error that unpacking threw, which later calls throw again.
  mutable NamePool pool_;
  mutable std::once_flag names_unpacked_;
  mutable std::exception_ptr names_fault_;
  mutable NameChanges names_;
  /// The newest version of each set, by the set's label.
  mutable std::map<std::string, std::shared_ptr<const EntryRanges>> latest_;
};

}  // namespace matrix
