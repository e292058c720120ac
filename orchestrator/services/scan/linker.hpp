#pragma once

#include "services/scan/disk.hpp"
#include "services/scan/known_torches.hpp"

namespace matrix {

/// Links on this machine's files. It remembers the libraries that it has read, so one serves a whole run,
/// from any number of threads.
class Linker {
 public:
  /// The records of torch builds in `cache` tell which ones would have the symbols that a package misses.
  Linker(const Cache& cache, const Machine& machine) : machine_(machine), records_(cache) {}

  Evidence link(const PackageSet& set, const PackageFacts& package, Evidence evidence) {
    DiskSource disk(memory_);
    return among_known_torches(matrix::link(set, package, machine_, disk, std::move(evidence)), records_);
  }

 private:
  const Machine& machine_;
  LibraryMemory memory_;
  Records records_;
};

}  // namespace matrix
