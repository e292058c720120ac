#pragma once

#include "engine/memo.hpp"
#include "model/package.hpp"
#include "system/cache/cache.hpp"

namespace matrix {

/// Puts each question to the outside world once a run, and keeps the answers as the run's Lock.
class LockRecorder {
 public:
  /// How long an answer about published files is reused: as long as the public indexes let clients cache
  /// theirs.
  static constexpr double memory_seconds = 600;

  /// The answers in `replay` stand without asking. With `refresh`, no earlier run's answer is reused.
  LockRecorder(const Cache& cache, Lock replay, bool refresh);

  /// The answer to `question`, which must name no path of the cache. With `memory`, the key of all else that
  /// the answer depends on, a recent run's answer is reused if every file in it is remote and has a hash.
  const Pin& get(const std::string& question, const std::optional<Key>& memory,
                 const std::function<Pin()>& ask);

  /// Records the hash of a file that its index gives none for. Throws InfrastructureError if a replayed lock
  /// has another.
  void record_hash(const Package& package, const std::string& sha256);

  Lock lock() const;
  /// The questions that had to be put though there were answers to replay.
  Strings unlocked() const;

 private:
  const Cache& cache_;
  const Lock replay_;
  const bool refresh_;
  Memo<std::string, Pin> answers_;
  mutable std::mutex mutex_;
  Lock lock_;
};

}  // namespace matrix
