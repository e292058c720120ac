#pragma once

#include "model/evidence.hpp"
#include "services/scan/disk.hpp"
#include "services/scan/records.hpp"

namespace matrix {

/// Reads binaries and works out what the dynamic loader would make of them. It remembers the libraries that
/// it has read, so one serves a whole run, from any number of threads.
class Inspector {
 public:
  /// The records of torch builds in `cache` tell which ones would have the symbols that a row misses.
  explicit Inspector(const Cache& cache) : records_(cache) {}

  /// Links `evidence.binaries` against `evidence.torch` in `evidence.python`. `library_path` is the
  /// LD_LIBRARY_PATH that the probes had.
  Linkage inspect(const Evidence& evidence, const Strings& library_path);

 private:
  LibraryMemory memory_;
  Records records_;
};

}  // namespace matrix
