#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "imports/follow.hpp"

namespace matrix {

/// Fetches and parses, on other threads, the files that some imports are about to reach, for as long as it
/// lives. It changes no result: a file that it cannot read is left for the import to meet.
class ImportReadAhead {
 public:
  /// `set` must outlive this object.
  ImportReadAhead(const imports::ImportSet& set, const std::vector<imports::Statement>& statements);

 private:
  /// Queues the followed files that the statements at the top of a block import. Relative imports start in
  /// `package`.
  void queue_imports(const imports::Node& block, const std::string& package);
  void queue_module(const std::string& module);
  void work(const std::stop_token& stop);

  const imports::ImportSet& set_;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  /// The last file is taken first, so that the threads and the import start from opposite ends.
  std::vector<std::pair<const imports::PythonFiles*, std::string>> files_;
  std::vector<std::jthread> threads_;
};

}  // namespace matrix
