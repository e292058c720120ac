#pragma once

#include "imports/python_files.hpp"
#include "services/scan/open_wheel.hpp"

namespace matrix {

/// Parses Python source, and gives the same tree for the same text for as long as someone holds that tree.
/// Most files of a release are those of the release before. Safe for many threads.
class SharedTrees {
 public:
  std::shared_ptr<const imports::Syntax> parse(std::string source);

 private:
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<const imports::Syntax>> trees_;  ///< By the hash of the text.
};

/// The Python files of one wheel. They are fetched in batches of files that lie side by side in the wheel,
/// when one of them is first needed, and each batch is kept in the cache. Safe for many threads.
class WheelPython {
 public:
  /// `facts` must come from `list`, and have the wheel's identity.
  WheelPython(Package wheel, const PackageFacts& facts, Cache cache, Network network);

  /// Fills in `owned` and what is known of the Python of an open wheel, whose metadata `facts` has.
  /// `facts` must have the wheel's identity too. Without `may_use_torch`, no file is read to find out.
  static void list(OpenWheel& open, PackageFacts& facts, const Cache& cache, bool may_use_torch);

  /// The text of a file. Throws BadBinary or InfrastructureError.
  std::string read(const std::string& path, OpenWheel* open = nullptr);

 private:
  struct Place {
    std::uint32_t batch = 0;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  void fetch(std::uint32_t batch, OpenWheel& open, const fs::path& file) const;

  Package wheel_;
  std::string identity_;
  Cache cache_;
  Network network_;
  std::map<std::string, Place> places_;
  std::mutex mutex_;
  std::unique_ptr<OpenWheel> open_;
  std::map<std::uint32_t, Entry> batches_;
};

}  // namespace matrix
