#pragma once

#include "analysis/check/checker.hpp"
#include "analysis/search/release_list.hpp"
#include "services/scan/wheel_reader.hpp"

namespace matrix {

/// A torch build that the search may choose for a set.
struct Candidate {
  std::string version;
  std::string pin;   ///< The requirement to install; empty for an installed torch that stays.
  Indexes indexes;   ///< Where packages for this torch are looked for.
  CheckInput input;  ///< The torch's wheel or folder.
};

/// Whether a release was made for newer or for older torches than the candidate.
enum class Direction { unknown, newer, older };

/// How well one release of a package works with one candidate torch.
struct CandidateVerdict {
  Compatibility fit = Compatibility::compatible;
  Direction direction = Direction::unknown;
  Cause cause;                ///< What is wrong, unless the release is compatible.
  bool inconclusive = false;  ///< The release has no binaries, or could not be read.
  /// The torch is not in the database, so only other torches of its index can tell the direction.
  bool outside_database = false;
};

/// Further reasons to reject a release that does not fail outright.
struct Policy {
  std::optional<CauseId> warning;  ///< Rejects a release that has a warning with this id.
  /// Rejects a release that links but was built for another minor version of torch.
  bool other_torch = false;
};

/// The day on which the next minor release after this torch came out; empty if that is not known.
std::string day_of_successor(const TorchDb& torches, const std::string& torch);

/// Turns a checked cell into a verdict for the search. Throws InfrastructureError if the cell was not judged.
CandidateVerdict candidate_verdict(const TorchDb& torches, const Cell& cell, const Evidence& evidence,
                                   const Policy& policy);

/// Checks releases of packages against candidate torches. It checks each pair once, and reads no more of a
/// wheel than the check needs. A `place` is an index into a release list.
class CandidateChecker {
 public:
  CandidateChecker(const CheckServices& services, const Interpreter& python, Policy policy)
      : services_(services),
        python_(python),
        policy_(policy),
        reader_(services.tools.cache, services.tools.network, [](const Event&) {}) {}

  /// Whether the list's recent releases have binaries that use torch.
  bool is_extension(ReleaseList& releases);
  /// Whether the releases are so few and so small that reading all of them costs little.
  bool is_small(ReleaseList& releases);

  /// Judges the torch alone on the target machine.
  const CandidateVerdict& of_torch(const Candidate& torch);
  /// Judges a release only by the range of torch that its metadata declares.
  CandidateVerdict declared(const Package& wheel, const Candidate& torch) const;
  const CandidateVerdict& declared(ReleaseList& releases, std::size_t place, const Candidate& torch);
  /// Judges a release by its declared range, and then by linking its binaries.
  const CandidateVerdict& linked(ReleaseList& releases, std::size_t place, const Candidate& torch);
  /// Finds a release's direction by linking it with each of `torches`. The result is `unknown` if those are
  /// too large to read.
  Direction direction_among(ReleaseList& releases, std::size_t place, const Candidate& torch,
                            ReleaseList& torches);

  /// Why releases could not be read, a sentence each.
  const Strings& unread() const { return unread_; }

 private:
  using Key = std::tuple<const ReleaseList*, std::size_t, std::string>;

  bool has_binaries(ReleaseList& releases, std::size_t place);
  CheckResult check(CheckInput extension, std::vector<CheckInput> torches);
  const CandidateVerdict& remember(std::map<Key, CandidateVerdict>& known, const Key& key,
                                   const std::string& label, const std::function<CandidateVerdict()>& make);

  const CheckServices& services_;
  const Interpreter& python_;
  Policy policy_;
  WheelReader reader_;
  std::map<Key, CandidateVerdict> declared_;
  std::map<Key, CandidateVerdict> linked_;
  std::map<std::pair<const ReleaseList*, std::size_t>, Strings> built_for_;
  Memo<const ReleaseList*, bool> extensions_;
  Memo<const ReleaseList*, bool> small_;
  Strings unread_;
};

}  // namespace matrix
