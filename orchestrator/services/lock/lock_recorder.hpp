#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "engine/memo.hpp"
#include "model/package.hpp"
#include "system/cache/cache.hpp"

namespace matrix {

/// A question to an index, a channel or a repository.
struct LockQuery {
  enum class Kind { wheel, newest, variant, closure, additions, conda, commit, source };

  Kind kind = Kind::wheel;
  Strings wanted;
  std::string subject;  ///< What the answer is for, or the repository. It names no path of the cache.
  Strings places;

  /// Its key in a lock, once masked. Released locks hold these sentences, so they never change.
  std::string sentence() const;
};

/// A stored answer, with the tokens of its URLs put back.
Pin unmasked(Pin pin, const Secrets& secrets);

/// Puts each question to the outside world once a run, and keeps the answers as the run's Lock.
class LockRecorder {
 public:
  /// How long an answer about published files is reused: as long as the public indexes let clients cache
  /// theirs.
  static constexpr double memory_seconds = 600;

  /// The answers in `replay` stand without asking. With `refresh`, no earlier run's answer is reused.
  LockRecorder(const Cache& cache, const Secrets& secrets, Lock replay, bool refresh);

  /// With `memory`, the key of all else that the answer depends on, a recent run's answer is reused if every
  /// file in it is remote and has a hash.
  const Pin& get(const LockQuery& query, const std::optional<Key>& memory, const std::function<Pin()>& ask);

  /// Records the hash of a file that its index gives none for. Throws InfrastructureError if a replayed lock
  /// has another.
  void record_hash(const Package& package, const std::string& sha256);

  bool refreshes() const { return refresh_; }
  Lock lock() const;
  /// The questions that had to be put though there were answers to replay.
  Strings unlocked() const;

 private:
  const Cache& cache_;
  const Secrets& secrets_;
  const Lock replay_;
  const bool refresh_;
  Memo<std::string, Pin> answers_;
  mutable std::mutex mutex_;
  Lock lock_;
};

}  // namespace matrix
