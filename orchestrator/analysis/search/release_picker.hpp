#pragma once

#include "analysis/search/candidate_checker.hpp"
#include "analysis/search/index_client.hpp"
#include "model/found.hpp"

namespace matrix {

/// Failures that a real installation showed, keyed by the torch's version and the package's pin. An empty pin
/// means that the torch itself fails.
using KnownFailures = std::map<std::pair<std::string, std::string>, Cause>;

/// Picks from a release list the newest release that fits one torch, which means that its compatibility is no
/// worse than `tolerated`.
///
/// A later release is assumed never to be made for an older torch than an earlier release was. The assumption
/// is used only to skip releases of a list that is too large to read, and never for releases with a local
/// version.
class ReleasePicker {
 public:
  ReleasePicker(IndexClient& client, CandidateChecker& checker, const Candidate& torch,
                Compatibility tolerated, const KnownFailures& known_failures)
      : client_(client),
        checker_(checker),
        torch_(torch),
        tolerated_(tolerated),
        known_failures_(known_failures) {}

  /// Whether the metadata of any release allows this torch. No binary is read.
  bool may_have(ReleaseList& releases) { return scan(releases, 0, false).has_value(); }
  /// The index of the newest release that fits, starting at index `from`; empty if no release fits.
  std::optional<std::size_t> pick(ReleaseList& releases, std::size_t from = 0) {
    return scan(releases, from, true);
  }
  /// The release that came nearest to this torch among those that the last search rejected, with the reason.
  const std::optional<Rejection>& nearest_miss() const { return miss_; }

 private:
  std::optional<std::size_t> scan(ReleaseList& releases, std::size_t from, bool reads);
  CandidateVerdict verdict(ReleaseList& releases, std::size_t place, bool reads);
  Direction direction(ReleaseList& releases, std::size_t place, bool reads);
  /// Given that the release at `place` is for a newer torch, finds the index of the oldest such release.
  std::size_t skip_newer(ReleaseList& releases, std::size_t place, bool reads);

  IndexClient& client_;
  CandidateChecker& checker_;
  const Candidate& torch_;
  Compatibility tolerated_;
  const KnownFailures& known_failures_;
  std::optional<Rejection> miss_;
};

}  // namespace matrix
