#include "diagnose/situation.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "abi/library_names.hpp"
#include "diagnose/loader_error.hpp"
#include "packages/version.hpp"

namespace matrix {
namespace {

bool is_guard(const ProbeEvidence& probe, const Evidence& evidence) {
  if (!probe.raised || !probe.raised->deliberate || is_inside(probe.raised->file, evidence.torch.folder))
    return false;
  const std::string message = lower(probe.raised->message);
  const bool about_torch = contains(message, "torch") || contains(message, "cuda");
  if (about_torch && !evidence.torch.version.empty() &&
      contains(message, public_version(evidence.torch.version)) && !probe.raised->file.starts_with('<')) {
    return true;
  }
  // A file that looks at torch's version may raise for any other reason too.
  return probe.kind != ProbeKind::code && probe.raised->reads_torch_version &&
         (about_torch || message.empty() || contains(message, "version"));
}

/// Sorts the binaries of the evidence into those that block the package, are spared, or work.
class BinaryClassifier {
 public:
  explicit BinaryClassifier(Situation& situation) : situation_(situation), evidence_(situation.evidence) {}

  void classify() {
    for (const FailedLoad& load : evidence_.failed_loads) classify_failed_load(load);
    for (const ProbeEvidence* probe : situation_.failed_probes) {
      if (situation_.load_failures.empty() && situation_.guard == nullptr && is_guard(*probe, evidence_)) {
        situation_.guard = &*probe->raised;  // NOLINT(bugprone-unchecked-optional-access): is_guard checks.
      }
    }
    const bool cut_short =
        situation_.guard != nullptr || !situation_.load_failures.empty() || !evidence_.torch.failure.empty();
    const bool look_ahead = cut_short || evidence_.depth != Depth::probed;
    for (const auto& [path, binary] : binaries_.by_path()) {
      if (!binaries_.is_broken(binary) || refused_.contains(binary)) continue;
      if (binaries_.is_loaded(binary)
              ? stopped_later(*binary)
              : was_refused_elsewhere(*binary) ||
                    ((look_ahead || was_passed_over(*binary) ||
                      (!binary->copies_for.empty() && !situation_.failed_probes.empty())) &&
                     is_needed(*binary))) {
        block(binary);
      }
    }
    exempt_distant_alternatives();
    const std::set<const BinaryLinkage*> entered = entered_soundly();
    for (const BinaryLinkage& binary : evidence_.linkage.binaries) {
      if (blocking_.contains(&binary)) {
        situation_.blocking.push_back(&binary);
        if (!refused_.contains(&binary) && binaries_.has_alternative(binary))
          situation_.maybe_replaced.insert(&binary);
      } else if (binaries_.is_loaded(&binary) || entered.contains(&binary) ||
                 (look_ahead && !binaries_.is_broken(&binary))) {
        situation_.working.push_back(&binary);
      } else if (look_ahead || refused_.contains(&binary)) {
        situation_.exempt.push_back(&binary);
      }
    }
  }

 private:
  /// The binaries whose load began and was not refused. A probe that dies does not say what it had mapped,
  /// but these binaries have run.
  std::set<const BinaryLinkage*> entered_soundly() const {
    std::set<const BinaryLinkage*> found;
    for (const std::string& path : evidence_.entered) {
      const BinaryLinkage* binary = binaries_.find(path);
      if (binary == nullptr || binaries_.is_broken(binary) || refused_.contains(binary)) continue;
      for (const BinaryLinkage* part : binaries_.with_siblings(binary)) found.insert(part);
    }
    return found;
  }

  void block(const BinaryLinkage* binary) {
    for (const BinaryLinkage* part : binaries_.with_siblings(binary)) blocking_.insert(part);
  }

  void classify_failed_load(const FailedLoad& load) {
    const bool escaped = std::ranges::any_of(situation_.failed_probes, [&](const ProbeEvidence* probe) {
      return probe->raised && contains(probe->raised->message + probe->raised->traceback, load.error);
    });
    const BinaryLinkage* binary = binaries_.find(load.path);
    const std::optional<LoaderError> error = find_loader_error(load.error);
    // Trying a path that does not exist says nothing about a file of the same name.
    if (binary == nullptr || (error && error->subject == load.path && binary->path != load.path)) {
      if (escaped) situation_.load_failures.push_back(&load);
      return;
    }
    if (!escaped && binaries_.is_loaded(binary)) return;
    refused_.insert(binary);
    const bool fatal =
        error && (error->kind != LoaderError::Kind::library || is_expected_library(error->subject));
    const bool optional = is_optional(binary->path, evidence_);
    const bool nothing_else = !binaries_.any_loaded() && !situation_.failed_probes.empty();
    const bool replaced = evidence_.depth != Depth::probed && binaries_.has_alternative(*binary);
    if (!escaped && (optional || !(fatal || nothing_else) || (replaced && binaries_.any_loaded()))) return;
    situation_.load_failures.push_back(&load);
    block(binary);
    if (fatal && !optional && binary->path == load.path && !binaries_.is_loaded(binary) &&
        situation_.fatal == nullptr)
      situation_.fatal = &load;
  }

  /// If the copies for several FFmpeg versions all fail, only the copy whose FFmpeg is present is blamed.
  void exempt_distant_alternatives() {
    std::set<std::string> reachable;
    for (const BinaryLinkage* binary : blocking_) {
      if (!lacks_outside_library(*binary) && binaries_.is_broken(binary))
        reachable.insert(family_of(binary->path));
    }
    std::erase_if(blocking_, [&](const BinaryLinkage* binary) {
      return lacks_outside_library(*binary) && reachable.contains(family_of(binary->path));
    });
  }

  /// Whether the package may be taken to need a binary that no probe came to. If not, the reason is noted.
  bool is_needed(const BinaryLinkage& binary) {
    const Exemption* exemption = evidence_.torch.failure.empty() ? binaries_.exemption_of(binary) : nullptr;
    if (exemption != nullptr) situation_.exemptions[&binary] = exemption;
    return exemption == nullptr;
  }

  /// Python never tries a module whose name is for another Python; the import just finds nothing.
  bool was_passed_over(const BinaryLinkage& binary) const {
    const std::string name = file_name(binary.path);
    return !situation_.failed_probes.empty() && !other_python(binary, evidence_.python).empty() &&
           (!binaries_.any_loaded() ||
            contains(situation_.probe_output, name.substr(0, name.find('.')) + "'"));
  }

  /// Whether a program that a probe started, and that nobody watched, quotes the loader's refusal of it.
  bool was_refused_elsewhere(const BinaryLinkage& binary) const {
    const auto says = [&](const std::string& text) { return contains(situation_.probe_output, text); };
    return says(file_name(binary.path) + ": undefined symbol: ") ||
           says(file_name(binary.path) + ": error while loading shared");
  }

  /// Whether a binary that did load is at fault all the same: a lazily bound call ended the process, or it
  /// took a library from a build's environment.
  bool stopped_later(const BinaryLinkage& binary) const {
    if (!evidence_.borrowed.empty() && !binary.missing_libraries.empty()) return true;
    return std::ranges::any_of(binary.missing, [&](const MissingSymbol& symbol) {
      return contains(situation_.probe_output, "undefined symbol: " + symbol.name);
    });
  }

  Situation& situation_;
  const Evidence& evidence_;

  const PackageBinaries binaries_{evidence_};
  std::set<const BinaryLinkage*> refused_;
  std::set<const BinaryLinkage*> blocking_;
};

}  // namespace

Situation::Situation(const Evidence& evidence) : evidence(evidence), linkage(evidence.linkage) {
  for (const ProbeEvidence& probe : evidence.probes) {
    if (probe.passed || probe.ending == ProbeEnding::not_reached || probe.ending == ProbeEnding::no_gpu)
      continue;
    failed_probes.push_back(&probe);
    if (probe.raised) probe_output += probe.raised->message + '\n' + probe.raised->traceback + '\n';
  }
  if (!failed_probes.empty()) probe_output += evidence.output;
  BinaryClassifier(*this).classify();
}

}  // namespace matrix
