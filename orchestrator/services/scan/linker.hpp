#pragma once

#include "abi/library_names.hpp"
#include "services/scan/disk.hpp"
#include "services/scan/installed.hpp"
#include "services/scan/known_torches.hpp"

namespace matrix {

/// Links on this machine's files. It remembers the libraries that it has read, so one serves a whole run,
/// from any number of threads.
class Linker {
 public:
  /// The records of torch builds in `cache` tell which ones would have the symbols that a package misses.
  Linker(const Cache& cache, const Machine& machine) : machine_(machine), records_(cache) {
    memory_.keep_records(records_, cache.root());
  }

  /// Reads in another thread what `link` will need of this torch. Any fault is left for `link` to find.
  std::future<void> read_ahead(const TorchFacts& torch) {
    return std::async(std::launch::async, [this, torch] {
      for (const std::string& path : torch.libraries) {
        if (is_torch_library(file_name(path))) memory_.read(path);
      }
      unpack_known_torches(torch, machine_.cpu);
    });
  }

  /// `moved` is as for a DiskSource.
  Evidence link(const PackageSet& set, const PackageFacts& package, Evidence evidence, StringMap moved = {}) {
    DiskSource disk(memory_, std::move(moved));
    // In a sound environment this would only cost time.
    if (!set.torch.failure.empty() || !evidence.failed_loads.empty() || package.metadata.name == "torch")
      evidence.clashes = installed_cuda_clashes(set, machine_, disk);
    return among_known_torches(matrix::link(set, package, machine_, disk, std::move(evidence)), records_);
  }

 private:
  const Machine& machine_;
  LibraryMemory memory_;
  Records records_;
};

}  // namespace matrix
