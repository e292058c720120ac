#pragma once

// The search for a set of releases that work together. It does no I/O: a SetProvider resolves and judges.

#include <optional>
#include <set>

#include "model/cause.hpp"

namespace matrix {

/// The version of each package of a set, by its normalized name.
using Versions = StringMap;

/// How bad a fault is. The search puts up with a fault only if no set avoids all that are as bad.
enum class Severity {
  none,
  unread,       ///< The release is presumed not to fit, and is too large to read on the off chance.
  mild,         ///< The release should work, but another is surer to.
  last_resort,  ///< The release lacks its binaries, or they are in doubt.
  fails
};

/// What is known against a release, as what an installer should have been told.
struct ReleaseFault {
  std::string package;
  std::string version;
  /// The requirement that the release should have declared, such as "torch!=2.8.0". If this is empty, the
  /// fault does not depend on another package.
  std::string requirement;
  /// Without a `requirement`, the constraint that avoids the fault; by default, any other version.
  std::string constraint;
  Severity severity = Severity::fails;

  /// `constraint`, or its default.
  std::string avoided_by() const;
  bool holds_for(const Versions& set) const;
  bool operator==(const ReleaseFault&) const = default;
};
using ReleaseFaults = std::vector<ReleaseFault>;

/// Why no set meets the requirements that packages declare.
struct Refusal {
  std::string explanation;
  Strings packages;  ///< The names that may be to blame.
};

/// A resolver's answer: a set, or else why there is none.
struct ResolverAnswer {
  std::optional<Versions> set;
  Refusal refusal;
};

/// The resolver and the judge of one request.
class SetProvider {
 public:
  virtual ~SetProvider() = default;

  /// A set that meets the request, the `constraints` and all declared requirements, and has none of `faults`.
  virtual ResolverAnswer resolve(const Strings& constraints, const ReleaseFaults& faults) = 0;
  /// The faults of a set that `resolve` gave. Faults of other releases may be among them.
  virtual ReleaseFaults judge(const Versions& set) = 0;
  /// The newest release that the request allows of each package that it names, and of torch.
  virtual Versions newest() = 0;
};

/// What makes one set better than another, in the order of these fields.
struct Priorities {
  Strings newest_first;             ///< These packages are as new as can be, in this order.
  std::string kept_first;           ///< This one of `installed` keeps its version, if any set allows that.
  Versions installed;               ///< As few as possible of these get another version.
  Strings newest_then;              ///< These packages are as new as all that allows, in this order.
  std::set<std::string> asked_for;  ///< The packages that the user wants at their newest.
  bool gives_reasons = true;        ///< Whether the search finds out why those are not.

  /// Whether `set` is better than `other`.
  bool prefers(const Versions& set, const Versions& other) const;
  /// The names in `installed` that `set` has at another version.
  Strings moved_by(const Versions& set) const;
};

/// A package of the answer that is not at its newest release.
struct StepBack {
  std::string package;
  std::string newest;
  /// What the resolver answers when it is asked for that release. It has a set only where the resolver's own
  /// choice was sound, and so stands.
  ResolverAnswer newer;
};

struct SearchResult {
  ResolverAnswer best;
  Severity severity = Severity::none;  ///< That of the worst fault of the best set.
  std::vector<StepBack> steps_back;
};

/// The resolver goes first, and its answer stands if that is sound. Otherwise each fault that the judge finds
/// is handed back to the resolver, and the best sound set is found by asking for a better one until there is
/// none.
class SetSearch {
 public:
  /// The search starts from the `known` faults, and puts up with none that is worse than `tolerated`.
  SetSearch(SetProvider& provider, Priorities priorities, Severity tolerated, ReleaseFaults known = {})
      : provider_(provider),
        priorities_(std::move(priorities)),
        tolerated_(tolerated),
        faults_(std::move(known)) {}

  /// Runs the search, once. With a `rival`, it ends as soon as the resolver offers no better set than that.
  /// Throws InfrastructureError if the search does not end within its limit.
  SearchResult run(const std::optional<Versions>& rival = {});
  /// All faults that are known so far.
  const ReleaseFaults& faults() const { return faults_; }

 private:
  bool is_tolerated(const ReleaseFault& fault) const;
  ReleaseFaults enforced() const;
  /// A set within `constraints` that has no fault but those that are tolerated.
  ResolverAnswer sound_set(const Strings& constraints, const std::optional<Versions>& rival = {});
  ResolverAnswer first_set(const std::optional<Versions>& rival);
  /// Confines last resorts to the packages that cannot do without one.
  void narrow_last_resorts(Versions& set);
  /// Moves the package to its newest release that `settled_` allows, and settles it there. If the set
  /// `stands`, it only finds the reason for a step back.
  void make_newest(const std::string& name, SearchResult& result, bool stands);
  /// Searches the sets within `constraints` for those that move the fewest packages, and keeps one in
  /// `fewest` for each choice of packages. `set` is within them, and the packages in `given_up` are taken to
  /// move.
  void move_fewer(const Strings& constraints, const Versions& set, std::set<std::string> given_up,
                  std::map<Strings, Versions>& fewest);
  /// Goes on from `set` to the best set among those that move the fewest packages.
  SearchResult keep_installed(const SearchResult& so_far, const Versions& set);

  SetProvider& provider_;
  Priorities priorities_;
  Severity tolerated_;
  ReleaseFaults faults_;
  Severity level_ = Severity::none;                    ///< The worst fault that is tolerated for now.
  std::optional<std::set<std::string>> last_resorts_;  ///< The packages that may be one; unset for all.
  std::set<Versions> judged_;
  Versions newest_;
  Strings settled_;  ///< The constraints that hold the packages which have had their turn.
  int branches_ = 0;
};

}  // namespace matrix
