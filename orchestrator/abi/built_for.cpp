#include "abi/built_for.hpp"

#include <algorithm>
#include <utility>

#include "abi/copies.hpp"
#include "abi/layouts.hpp"
#include "packages/version.hpp"

namespace matrix {
namespace {

/// The releases that a binary may have been built for.
struct BuildCandidates {
  TorchReleases releases;
  bool shown = false;  ///< Some evidence points to these releases, beyond their having the binary's symbols.
  /// The build's torch is known, or these releases explain every landmark that any release does.
  bool proven = false;

  /// Keeps the releases that pass the test, unless none does. Returns whether any release was dropped.
  bool narrow(const std::function<bool(const TorchRelease&)>& test) {
    TorchReleases kept;
    std::ranges::copy_if(releases, std::back_inserter(kept),
                         [&](const TorchRelease* one) { return test(*one); });
    if (kept.empty() || kept.size() == releases.size()) return false;
    releases = std::move(kept);
    return true;
  }
};

bool has_all(const TorchRelease& release, const std::vector<ImportKeys>& symbols) {
  return std::ranges::all_of(symbols, [&](const ImportKeys& symbol) {
    return release.exports.has(symbol.plain_key) || release.exports.has(symbol.versioned_key);
  });
}

/// The releases whose headers have the most of the binary's landmarks, if that is nearly all of them.
BuildCandidates by_landmarks(const BuildFingerprint& fingerprint, const TorchReleases& releases) {
  std::map<const TorchRelease*, std::size_t> scores;
  std::size_t explained = 0;
  std::size_t best = 0;
  for (const std::string& landmark : fingerprint.landmarks) {
    const std::uint64_t key = symbol_key(landmark);
    bool known = false;
    for (const TorchRelease* release : releases) {
      if (!release->landmarks.has(key)) continue;
      known = true;
      best = std::max(best, ++scores[release]);
    }
    explained += known ? 1 : 0;
  }
  BuildCandidates origin{releases};
  if (best == 0 || best * 5 < fingerprint.landmarks.size() * 4) return origin;
  origin.narrow([&](const TorchRelease& one) { return scores[&one] == best; });
  origin.shown = true;
  origin.proven = best == explained;
  return origin;
}

/// Whether a local version such as "pt26cu124" or "cu12torch2.6cxx11abi" names the release.
bool names(const std::string& local, const TorchRelease& release) {
  const std::string minor = minor_version(release.summary->version);
  for (const char* word : {"pt", "torch"}) {
    for (const std::string& number : {minor, replace_all(minor, ".", "")}) {
      if (matches("*" + (word + number) + "[!0-9]*", local + ' ')) return true;
    }
  }
  return false;
}

BuildCandidates find_origin(const TorchUse& use, const Evidence& evidence, const TorchReleases& releases) {
  const std::string builder = evidence.build ? public_version(evidence.build->torch) : std::string();
  BuildCandidates origin = by_landmarks(use.fingerprint, releases);
  const auto is_builder = [&](const TorchRelease& one) {
    return public_version(one.summary->version) == builder;
  };
  if (!builder.empty()) {
    origin.narrow(is_builder);
    // The database may lack that torch, as it does most nightlies, and then the landmarks stand alone.
    if (is_builder(*origin.releases.front())) return {origin.releases, true, true};
  }
  origin.narrow([&](const TorchRelease& one) { return has_all(one, use.imports); });
  const std::string local = local_version(evidence.version);
  BuildCandidates narrowed = origin;
  const bool named =
      !local.empty() && narrowed.narrow([&](const TorchRelease& one) { return names(local, one); });
  const bool limited = narrowed.narrow(
      [&](const TorchRelease& one) { return allows_torch(evidence.declared_torch, one.summary->version); });
  // What a package says of itself may be what it runs on, so it only chooses among what the binary allows.
  narrowed.shown = narrowed.shown || named || (limited && narrowed.releases.size() == 1);
  return narrowed;
}

/// The layout changes since the release that the binary was most likely built for. A change is certain only
/// if every candidate release has a certain change.
std::vector<LayoutChange> changes_since(const BuildCandidates& origin, const TorchUse& use,
                                        const TorchRelease& here) {
  std::vector<LayoutChange> nearest;
  bool certain = origin.proven;
  std::string last;
  for (const TorchRelease* built : origin.releases) {
    const std::string minor = minor_version(built->summary->version);
    if (minor == minor_version(here.summary->version)) return {};
    if (std::exchange(last, minor) == minor) continue;
    std::vector<LayoutChange> changes = layout_changes(use, *built, here);
    if (changes.empty()) return {};
    certain = certain && changes.front().certain;
    if (nearest.empty() || version_less(built->summary->version, here.summary->version))
      nearest = std::move(changes);
  }
  for (LayoutChange& change : nearest) change.certain = change.certain && certain;
  return nearest;
}

/// A publisher builds for the newest torch of the day, whose dispatch keys may have other numbers though
/// nothing in the binaries shows it.
std::string find_later_torch(const Evidence& evidence, const TorchReleases& releases) {
  const std::string here = minor_version(evidence.torch.version);
  const auto is_later = [&](const std::string& version) {
    return version_less(here, minor_version(version));
  };
  const auto next = std::ranges::find_if(releases, [&](const TorchRelease* one) {
    return is_later(one->summary->version) && !one->summary->released.empty();
  });
  if (next == releases.end() || evidence.published < (*next)->summary->released) return {};
  const std::vector<BinaryLinkage>& binaries = evidence.linkage.binaries;
  const auto is_copy = [&](const BinaryLinkage& one) {
    return is_named_for_a_torch(one.path, evidence.roots);
  };
  const auto reaches_later = [&](const BinaryLinkage& one) {
    return !one.stable_abi && !one.built_for.empty() && is_later(one.built_for.ranges.back().last);
  };
  if (std::ranges::any_of(binaries, is_copy) || std::ranges::none_of(binaries, reaches_later)) return {};
  return minor_version((*next)->summary->version);
}

/// Intersects `known` with `more`. If `more` is empty or contradicts `known`, nothing changes.
void narrow_ranges(VersionRanges& known, const VersionRanges& more) {
  VersionRanges both = known.empty() ? more : known.intersection(more);
  if (!both.empty()) known = std::move(both);
}

bool defines_all(const PackageFacts& build, const std::vector<ImportKeys>& imports) {
  return std::ranges::all_of(imports, [&](const ImportKeys& import) {
    return std::ranges::any_of(build.files,
                               [&](const auto& file) { return file.second.library.object.defines(import); });
  });
}

}  // namespace

TorchReleases releases_with(const std::vector<ImportKeys>& symbols, const TorchReleases& releases) {
  TorchReleases found;
  std::ranges::copy_if(releases, std::back_inserter(found),
                       [&](const TorchRelease* one) { return has_all(*one, symbols); });
  return found;
}

bool is_build_of(const TorchSummary& summary, const TorchFacts& torch) {
  return !torch.commit.empty() && summary.commit == torch.commit &&
         public_version(summary.version) == public_version(torch.version);
}

const TorchRelease* find_release(const TorchReleases& releases, const TorchFacts& torch) {
  const auto found = std::ranges::find_if(
      releases, [&](const TorchRelease* one) { return is_build_of(*one->summary, torch); });
  return found == releases.end() ? nullptr : *found;
}

void compare_with_releases(LinkResult& linked, const TorchReleases& releases,
                           const TorchReleases& unrecorded) {
  if (releases.empty()) return;
  Evidence& evidence = linked.evidence;
  const TorchRelease* here = find_release(releases, evidence.torch);
  if (here == nullptr) here = find_release(unrecorded, evidence.torch);
  const Strings versions = versions_of(releases);
  for (const TorchUse& use : linked.uses) {
    BinaryLinkage& binary = evidence.linkage.binaries[use.binary];
    if (binary.stable_abi) {
      binary.built_for = VersionRanges::among(versions_of(releases_with(use.imports, releases)), versions);
      continue;
    }
    const BuildCandidates origin = find_origin(use, evidence, releases);
    if (!origin.shown) continue;
    binary.built_for = VersionRanges::among(versions_of(origin.releases), versions);
    const bool links = std::ranges::count(binary.missing, Owner::torch, &MissingSymbol::owner) == 0;
    if (links && here != nullptr) binary.layout_changes = changes_since(origin, use, *here);
  }
  evidence.linkage.later_torch = find_later_torch(evidence, releases);
}

void find_fitting_builds(LinkResult& linked, const TorchReleases& releases,
                         const std::vector<PackageFacts>& others) {
  std::vector<ImportKeys> imports;
  for (const TorchUse& use : linked.uses)
    imports.insert(imports.end(), use.imports.begin(), use.imports.end());
  Strings fitting = versions_of(releases_with(imports, releases));
  // A package that fits no release is from another line of builds, whose ranges the releases would only break
  // up.
  Strings all = fitting.empty() ? Strings() : versions_of(releases);
  for (const PackageFacts& build : others) {
    append_once(all, build.metadata.version);
    if (defines_all(build, imports)) fitting.push_back(build.metadata.version);
  }
  std::ranges::sort(all, version_less);
  linked.evidence.linkage.known_builds = all.size();
  linked.evidence.linkage.fitting_builds = VersionRanges::among(fitting, all);
}

VersionRanges package_built_for(const Linkage& linkage) {
  VersionRanges found;
  // The binaries of a wheel are built together, so each narrows down what the others allow.
  for (const BinaryLinkage& binary : linkage.binaries) {
    if (!binary.stable_abi) narrow_ranges(found, binary.built_for);
  }
  return found;
}

VersionRanges suitable_torches(const Linkage& linkage) {
  VersionRanges found;
  for (const BinaryLinkage& binary : linkage.binaries) {
    for (const std::string& version : binary.copies_for) found.ranges.push_back({version, version});
    if (!found.empty()) return found;
  }
  found = linkage.fitting_builds;
  narrow_ranges(found, package_built_for(linkage));
  for (const BinaryLinkage& binary : linkage.binaries) {
    if (binary.stable_abi) narrow_ranges(found, binary.built_for);
  }
  return found;
}

}  // namespace matrix
