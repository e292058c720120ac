// What pip, uv, Poetry and conda say when requirements conflict, or when no file meets one.

#include <algorithm>

#include "diagnose/messages/messages.hpp"
#include "diagnose/refused_install.hpp"
#include "diagnose/wording.hpp"

namespace matrix::messages {
namespace {

std::string need_text(const RefusedInstall::Need& need) {
  return fmt::format("{} requires {}", replace_all(need.user, "==", " "), need.wanted.text);
}

/// pip's list of the versions that it found shows on which side the wanted one lies.
std::pair<std::string, std::string> reason_by_versions(const Requirement& absent, const Strings& offered) {
  if (offered.empty()) {
    return {fmt::format("The index has no file of {} at all for this Python and platform.", absent.name),
            "Check the name and the index. Then use a 64-bit Python of a version that the package supports; "
            "the newest "
            "Python often has no wheels yet, and Alpine Linux has none of torch."};
  }
  const std::string wanted =
      absent.specifier.pinned().empty()
          ? first_number(absent.specifier.text().substr(std::min(
                absent.specifier.text().find_first_of("0123456789"), absent.specifier.text().size())))
          : absent.specifier.pinned();
  const std::string range = fmt::format("{} to {}", offered.front(), offered.back());
  if (version_less(public_version(wanted), public_version(offered.front()))) {
    return {fmt::format("{} is older than this Python or this index, which has {}.", absent.text, range),
            fmt::format("Use an older Python, or loosen the pin to {}>={}.", absent.name,
                        public_version(offered.front()))};
  }
  if (version_less(public_version(offered.back()), public_version(wanted))) {
    return {fmt::format("{} is newer than what the index has for this Python and platform: {}.", absent.text,
                        range),
            fmt::format("Use a newer Python, or {}take {}=={}.",
                        local_version(offered.back()).empty() ? "" : "the index of a newer CUDA, or ",
                        absent.name, offered.back())};
  }
  const auto next =
      std::ranges::find_if(offered, [&](const std::string& one) { return !version_less(one, wanted); });
  return {
      fmt::format("The index has no {} for this Python and platform, though it has {}.", absent.text, range),
      fmt::format("Take the nearest release, {}=={}.", absent.name,
                  next == offered.end() ? offered.back() : *next)};
}

Answer read_absent_conda_package(const Paste& paste) {
  if (const std::optional<PhraseMatch> hit =
          paste.find({"nothing provides __cuda", "__cuda >=", "__cuda, which is missing", "__cuda =*"});
      hit && paste.has({"missing on the system", "nothing provides __cuda"})) {
    return Interpretation(hit->line).suggests(
        CauseId::no_wheel, "conda takes a build for CUDA only where it sees a GPU driver that runs it.",
        "To install for another machine, as in an image's build, set CONDA_OVERRIDE_CUDA to that machine's "
        "CUDA version.");
  }
  const std::optional<PhraseMatch> hit =
      paste.find({"PackagesNotFoundError", "ResolvePackageNotFound", "(perhaps a typo or a missing channel)",
                  "(perhaps a missing channel)", "nothing provides", "No candidates were found for"});
  if (!hit) return std::nullopt;
  Interpretation reading(hit->line);
  for (const std::string& line : lines(hit->after.substr(0, hit->after.find("Current channels")))) {
    if (trim(line).starts_with("- ") && contains(hit->line, "NotFound"))
      reading.notes("Not found: " + trim(line).substr(2, 200));
  }
  return reading.suggests(CauseId::no_wheel, "The channels have no such package for this platform.",
                          paste.has({"pytorch"})
                              ? "PyTorch's own conda channel ends with 2.5.1, and has GPU builds only for "
                                "x86-64. Take conda-forge's pytorch, or install torch with pip. "
                                "From a file that another system exported, take out the build strings."
                              : "Add the channel that has it, such as conda-forge, or install it with pip. "
                                "From a file that another system exported, take out "
                                "the build strings.");
}

/// uv names the tag by which it has passed a release over.
Answer read_wrong_tags(const Paste& paste, const std::string& subject) {
  if (const std::optional<PhraseMatch> hit =
          paste.find({"no wheels with a matching Python", "only has wheels with the following Python",
                      "requires a different Python", "the current Python version ("})) {
    Interpretation reading(hit->line);
    if (const std::optional<PhraseMatch> tags = paste.find({"with the following Python"}))
      reading.proves(tags->line);
    return reading
        .suggests(CauseId::no_wheel, subject + " has no wheel for this Python.",
                  "Use a Python for which there is a wheel, or another release.")
        .suggests(CauseId::python_abi, "Its wheels are for other versions of Python.",
                  "Use a Python for which there is a wheel.");
  }
  const std::optional<PhraseMatch> hit = paste.find(
      {"no wheels with a matching platform tag", "or wheel for the current platform", "'-compatible wheels"});
  if (!hit) return std::nullopt;
  return Interpretation(hit->line)
      .suggests(CauseId::no_wheel, subject + " has no wheel for this platform on the index that is used.",
                "Check which index the project gives that package here: PyTorch's CUDA indexes serve only "
                "Linux and Windows, so "
                "their source needs a marker. Otherwise take a release that has such a wheel; torch ends "
                "with 2.2.2 on Intel Macs, "
                "and with 2.6.0 on a glibc before 2.28.")
      .suggests(CauseId::platform, "Its wheels are for another operating system, processor or glibc.");
}

Answer read_conflict_of_conda(const Paste& paste) {
  const std::optional<PhraseMatch> hit =
      paste.find({"UnsatisfiableError", "Could not solve for environment specs",
                  "Encountered problems while solving", "Cannot solve the request because of"});
  if (!hit) return std::nullopt;
  if (Answer absent = paste.has({"conflicts with"}) ? std::nullopt : read_absent_conda_package(paste))
    return absent;
  Interpretation reading(hit->line);
  for (const std::string& line : lines_with(
           hit->after, {"none of the providers", "is not installable because", "which conflicts with"}))
    reading.notes(line.substr(0, 300));
  return reading.suggests(CauseId::pin_conflict, "conda finds no builds that meet all the specs together.",
                          paste.has({"pin-1", "pin on python", "Your python:"})
                              ? "The environment's Python is in the way. Make a new environment, and name "
                                "Python and all the packages in one command."
                              : "Make a new environment from one channel, name all the packages in one "
                                "command, and pin only torch.");
}

/// pip's warning after an install that has replaced what another package needs.
Answer read_replaced(const Paste& paste, bool only_of_torch) {
  if (!paste.has({"but you have"})) return std::nullopt;
  std::vector<RefusedInstall::Need> needs = read_refused_install(paste.text()).needs;
  const auto is_of_torch = [](const RefusedInstall::Need& need) {
    return need.wanted.name == "torch" || required_name(need.user) == "torch";
  };
  std::erase_if(needs, [](const RefusedInstall::Need& need) { return need.installed.empty(); });
  std::ranges::stable_partition(needs, is_of_torch);
  if (needs.empty() || (only_of_torch && !is_of_torch(needs.front()))) return std::nullopt;
  Interpretation reading("");
  Strings wanted;
  for (const RefusedInstall::Need& need : needs) {
    reading.proves(fmt::format("{}, and {} is installed", need_text(need), need.installed));
    if (need.wanted.name == needs.front().wanted.name || is_of_torch(need))
      append_once(wanted, need.wanted.text);
  }
  const RefusedInstall::Need& first = needs.front();
  reading.suggests(CauseId::pin_conflict,
                   fmt::format("{}, but an install has left {} {} in its place.", need_text(first),
                               first.wanted.name, first.installed),
                   fmt::format("Install {} again, or a release of {} that takes this {}.", listed(wanted),
                               required_name(first.user), first.wanted.name));
  return reading;
}

}  // namespace

Answer read_missing_release(const Paste& paste) {
  const bool is_resolver =
      paste.has({"No solution found", "can't be installed because", "No matching distribution",
                 "satisfies the requirement", "requires a different Python", "installation candidates",
                 "doesn't match any versions", "no wheels with a matching"});
  if (!is_resolver)
    return paste.has({"PackagesNotFoundError", "ResolvePackageNotFound"}) ? read_absent_conda_package(paste)
                                                                          : std::nullopt;
  const RefusedInstall refusal = read_refused_install(paste.text());
  const std::string subject = refusal.absent ? refusal.absent->text : "The release";
  if (Answer answer = refusal.offered ? std::nullopt : read_wrong_tags(paste, subject)) return answer;
  if (!refusal.absent) return std::nullopt;
  const Requirement& absent = *refusal.absent;
  Interpretation reading("the installer found no file for " + absent.text);
  if (const std::optional<PhraseMatch> hit =
          paste.find({"Could not fetch URL", "Failed to establish a new connection",
                      "CERTIFICATE_VERIFY_FAILED", "ProxyError", "Read timed out"}))
    return reading.proves(hit->line).suggests(
        CauseId::unknown, "The index did not answer, so pip saw no release of " + absent.name + ".",
        "Mend the network, the proxy or the certificates that the message names, and install again.");
  if (refusal.asked_no_index)
    return reading.suggests(
        CauseId::no_wheel,
        fmt::format("pip found no {} at the address that it was given, which may be no package index.",
                    absent.name),
        "Install without that --index-url, or give one that ends in /simple, or for PyTorch's builds in "
        "/whl/cu128 or the like.");
  if (absent.name == "torch" && paste.has({"macOS", "macosx_"}) &&
      version_less("2.2.2", absent.specifier.pinned()) && variant_of(absent.specifier.pinned()).empty())
    return reading.suggests(
        CauseId::no_wheel, fmt::format("The index has no {} for this Python on this Mac.", absent.text),
        "torch ends with 2.2.2 on Intel Macs, so pin torch==2.2.2 and numpy<2 there. On Apple's processors, "
        "use a Python for arm64, of a version that this torch supports.");
  const std::string variant = variant_of(absent.specifier.pinned());
  const Strings offered = refusal.offered.value_or(Strings());
  if (!variant.empty() && std::ranges::count(offered, variant, variant_of) == 0)
    return reading.suggests(
        CauseId::no_wheel,
        fmt::format("{} is a build for {}, which the default index never has.", absent.text, variant),
        fmt::format("Add the index that has the builds for {}, or pin {}=={}. macOS has no such builds.",
                    variant, absent.name, public_version(absent.specifier.pinned())));
  if (!refusal.offered)
    return reading.suggests(
        CauseId::no_wheel,
        fmt::format("The indexes have no file of {} for this Python and platform.", absent.text));
  auto [summary, fix] = reason_by_versions(absent, offered);
  return reading.suggests(CauseId::no_wheel, std::move(summary), std::move(fix));
}

Answer read_conflict(const Paste& paste) {
  if (Answer answer = read_conflict_of_conda(paste)) return answer;
  const std::optional<PhraseMatch> hit =
      paste.find({"ResolutionImpossible", "have conflicting dependencies", "The conflict is caused by",
                  "are unsatisfiable", "No solution found when resolving", "version solving failed",
                  "Unable to find a resolution"});
  if (!hit) return std::nullopt;
  if (const std::optional<PhraseMatch> range =
          paste.find({"is not compatible with some of the required packages Python",
                      "the requested Python version ("})) {
    return Interpretation(range->line)
        .suggests(CauseId::pin_conflict,
                  "The project allows Python versions that one of its packages does not.",
                  "Narrow the project's range of Python to the one that the message gives for that package.");
  }
  const RefusedInstall refusal = read_refused_install(paste.text());
  Interpretation reading(refusal.needs.empty() ? hit->line : "");
  for (const RefusedInstall::Need& need : refusal.needs) {
    const auto is_about = [&](const Requirement& one) {
      return one.name == need.wanted.name && one.text != need.wanted.text;
    };
    const auto asked = std::ranges::find_if(refusal.requested, is_about);
    const auto other = std::ranges::find_if(refusal.needs, [&](const RefusedInstall::Need& one) {
      return is_about(one.wanted) && required_name(one.user) != required_name(need.user);
    });
    if (asked == refusal.requested.end() && other == refusal.needs.end()) continue;
    const std::string against =
        asked != refusal.requested.end() ? asked->text + " is asked for" : need_text(*other);
    return reading.proves(need_text(need))
        .proves(against)
        .suggests(CauseId::pin_conflict, fmt::format("{}, but {}.", need_text(need), against),
                  fmt::format("Take {}, or a release of {} that allows the other version.", need.wanted.text,
                              required_name(need.user)));
  }
  if (!refusal.needs.empty()) reading.proves(need_text(refusal.needs.front()));
  return reading.suggests(CauseId::pin_conflict,
                          "The installer finds no versions that meet all the requirements.");
}

Answer read_replaced_torch(const Paste& paste) { return read_replaced(paste, true); }

Answer read_replaced_package(const Paste& paste) { return read_replaced(paste, false); }

}  // namespace matrix::messages
