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
  /// What is asked for: a requirement's best wheel, its newest release, a variant's wheel, a set with all
  /// dependencies, the wheels to add to an environment, conda packages, a ref's commit, or a source package.
  enum class Kind { wheel, newest, variant, closure, additions, conda, commit, source };

  Kind kind = Kind::wheel;
  Strings wanted;       ///< The requirements, conda specs or git ref.
  std::string subject;  ///< What the answer is for, or the repository. It names no path of the cache.
  Strings places;       ///< The indexes or channels that are asked.

  /// The query as text, which is its key in a lock once secrets are masked. Released locks hold these
  /// sentences, so the wording never changes.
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

  /// A query that `replay` answers is not asked again. With `refresh`, no cached answer of an earlier run is
  /// reused.
  LockRecorder(const Cache& cache, const Secrets& secrets, Lock replay, bool refresh);

  /// Returns the query's answer, and calls `ask` only if no answer is known. `memory` is the key of
  /// everything else that the answer depends on. If that key is given, a recent run's answer is reused,
  /// provided that every file in the answer is remote and has a hash.
  const Pin& get(const LockQuery& query, const std::optional<Key>& memory, const std::function<Pin()>& ask);

  /// Records the hash of a file whose index gives no hash. Throws InfrastructureError if a replayed lock has
  /// a different hash.
  void record_hash(const Package& package, const std::string& sha256);
  /// Whether the replayed lock has a hash for this file, against which `record_hash` checks.
  bool has_hash(const Package& package) const {
    return replay_.hashes.contains(secrets_.mask_identity(package.url.text()));
  }

  bool refreshes() const { return refresh_; }
  Lock lock() const;
  /// The queries that had to be asked because the replayed lock lacks them.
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
