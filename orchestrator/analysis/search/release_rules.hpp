#pragma once

#include "analysis/search/fault_list.hpp"
#include "analysis/search/set_resolver.hpp"

namespace matrix {

/// Finds the faults that a set's metadata and the indexes show, and that no check of its files would.
class ReleaseRules {
 public:
  ReleaseRules(const CheckServices& services, SetResolver& resolver, const Request& request)
      : services_(services), resolver_(resolver), request_(request) {}

  /// Finds what needs no wheel to be read: pre-releases that nobody asked for, a torch of another variant,
  /// and what an old torch needs and does not declare. `doubted` are the packages that have had a fault.
  void before_check(const Packages& set, const std::set<std::string>& doubted, FaultList& found);
  /// Finds the releases that pass a check only by lacking what their package is used for. `cells` are the
  /// check's.
  void after_check(const Packages& set, const std::vector<Cell>& cells, FaultList& found);
  /// Given that a large wheel was built for another torch, rules out its package's older releases that their
  /// dates put on the same side of this torch.
  void presume(const Package& wheel, Direction direction, FaultList& found);

  /// Given that one package of the set lacks a Python name that another uses, rules out the releases of the
  /// first that lack it too, going by a few that are read.
  void skip_by_name(const Packages& set, const Blame& blame, const Evidence& evidence, FaultList& found);
  /// Given that the release's `extra` rules out the torch that the request limits, has uv find in one step
  /// the newest release whose extra allows it, and rules out all that are newer.
  void skip_by_extra(const Package& release, const std::string& extra, FaultList& found);

 private:
  /// Whether the user has this very release already, or has asked for it.
  bool is_given(const Package& release) const;
  bool is_unwanted_prerelease(const Package& release, bool is_doubted);
  bool has_binaries(const Package& release) const;
  /// Whether this newest release of its package, or one of the next two, has binaries that use torch.
  bool is_extension(Package newest);
  /// For a source package from before its project had wheels with binaries, the constraint that avoids all
  /// older releases too, so that they need not be fetched. Empty for any other release.
  std::string avoiding_source(const Package& release);

  const CheckServices& services_;
  SetResolver& resolver_;
  const Request& request_;
};

/// Whether reading the wheel on the off chance would cost too much.
bool is_large(const Package& wheel);

}  // namespace matrix
