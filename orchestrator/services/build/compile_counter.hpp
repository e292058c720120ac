#pragma once

#include <functional>
#include <thread>

#include "system/cache/cache.hpp"

namespace matrix {

/// Receives a build's progress as text: "12 of about 30 files compiled, about 3m05s to go".
using BuildProgress = std::function<void(const std::string&)>;

/// Reports from a background thread, until it is destroyed, how many files a build has compiled.
class CompileCounter {
 public:
  /// `file` gains a byte for each compiled file. The expected total is the last build's count, which the
  /// cache keeps under `project`. Without such a count, the source files in `tree` are counted.
  CompileCounter(const Cache& cache, Key project, fs::path file, const fs::path& tree, bool with_cuda,
                 BuildProgress on_progress);

  /// Stores the count in the cache, as the next build's expected total.
  void finish() const;

 private:
  std::size_t compiled() const;

  const Cache& cache_;
  Key project_;
  fs::path file_;
  std::jthread ticker_;
};

}  // namespace matrix
