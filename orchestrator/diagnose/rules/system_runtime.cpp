#include <cstring>

#include "abi/library_names.hpp"
#include "abi/libstdcxx.hpp"
#include "diagnose/rules/rules.hpp"

namespace matrix::rules {
namespace {

constexpr std::string_view clear_stack =
    "Clear the request with `patchelf --clear-execstack FILE`, or link with -Wl,-z,noexecstack.";

Finding executable_stack(const Situation& situation) {
  Strings errors{situation.evidence.torch.failure};
  for (const FailedLoad* load : situation.load_failures) errors.push_back(load->error);
  const Strings facts = lines_with(join(errors, "\n"), {"cannot enable executable stack"});
  const bool asks = std::ranges::any_of(
      situation.linkage.binaries, [](const BinaryLinkage& binary) { return binary.traits.executable_stack; });
  if (facts.empty() || !(asks || situation.linkage.torch.executable_stack)) return {};
  return Cause{
      .id = CauseId::system_runtime,
      .summary = "A library asks for an executable stack, which this host refuses, as glibc does from 2.41.",
      .evidence = facts,
      .fix = std::string(clear_stack)};
}

/// One of the system's libraries, and the version of it that a machine has.
struct SystemLibrary {
  std::string_view name;    ///< The words before a version in a sentence.
  std::string_view family;  ///< The prefix of the library's symbol versions.
  std::string version;
  std::string (*needed_by)(const BinaryTraits&);
};

Finding too_old(const Situation& situation, const SystemLibrary& library) {
  const Evidence& evidence = situation.evidence;
  if (library.version.empty()) return {};
  Cause cause{.id = CauseId::system_runtime};
  std::string needed;
  const auto weigh = [&](const std::string& who, const BinaryTraits& traits) {
    const std::string need = library.needed_by(traits);
    if (need.empty() || !version_less(library.version, need)) return;
    cause.evidence.push_back(fmt::format("{} needs {}{}", who, library.family, need));
    if (version_less(needed, need) || needed.empty()) needed = need;
  };
  weigh(torch_name(evidence), situation.linkage.torch);
  const bool of_torch = !cause.evidence.empty();
  for (const BinaryLinkage* binary : binaries_for_machine(situation))
    weigh(short_path(binary->path, evidence), binary->traits);
  if (cause.evidence.empty()) return {};
  cause.summary = fmt::format("{} needs {}{}, and the machine has {}.",
                              of_torch ? torch_name(evidence) : "It", library.name, needed, library.version);
  cause.fix = of_torch ? "Install an older torch, or run it in a container with a newer system."
                       : "Build it on that system or in a manylinux image that is no newer, or install an "
                         "older release of it.";
  return cause;
}

}  // namespace

Finding system_runtime(const Situation& situation) {
  Strings facts;
  bool glibc = false;
  for (const BinaryLinkage* binary : situation.blocking) {
    for (const MissingVersion& missing : binary->missing_versions) {
      if (!is_system_library(file_name(missing.library))) continue;
      glibc = glibc || missing.version.starts_with("GLIBC_");
      facts.push_back(fmt::format("{} needs {}, and {} {}", short_path(binary->path, situation.evidence),
                                  missing.version, missing.library,
                                  missing.newest.empty() ? "lacks it" : "ends at " + missing.newest));
    }
  }
  const std::vector<NeededSymbol> symbols =
      missing_symbols(situation, [](const MissingSymbol& symbol) { return symbol.owner == Owner::system; });
  if (!symbols.empty()) append(facts, list_symbols(situation, symbols));
  if (facts.empty()) return executable_stack(situation);
  for (const NeededSymbol& wanted : symbols) glibc = glibc || wanted.symbol->version.starts_with("GLIBC_");
  return Cause{.id = CauseId::system_runtime,
               .summary = fmt::format("The {} here is older than the one that it was built with.",
                                      glibc ? "glibc" : "compiler runtime (libstdc++, libgcc or libgomp)"),
               .evidence = facts,
               .fix = glibc ? "Rebuild it on this host or in a manylinux image, or run it on a newer system."
                            : "Install a newer runtime (with conda: " +
                                  Installer{Installer::Program::conda}.command({{"libstdcxx-ng"}}) +
                                  "), or "
                                  "rebuild it with an older compiler."};
}

Finding old_glibc(const Situation& situation) {
  return too_old(situation, {"glibc ", "GLIBC_", situation.evidence.machine.glibc,
                             [](const BinaryTraits& traits) { return traits.glibc; }});
}

Finding old_libstdcxx(const Situation& situation) {
  if (situation.linkage.has_own_libstdcxx) return {};
  return too_old(situation, {"a libstdc++ with GLIBCXX_", "GLIBCXX_", situation.evidence.machine.glibcxx,
                             oldest_libstdcxx});
}

Finding warn_of_runtime_needs(const Situation& situation) {
  // A user who examines an environment does not ship that environment to other hosts.
  if (situation.evidence.depth == Depth::imported) return {};
  const BinaryTraits& torch = situation.linkage.torch;
  const auto newer = [](const std::string& left, const std::string& right) {
    return strverscmp(left.c_str(), right.c_str()) > 0;
  };
  // Every host that takes a manylinux2014 wheel has these versions.
  BinaryTraits floor = torch;
  if (newer("2.17", floor.glibc)) floor.glibc = "2.17";
  if (newer("3.4.19", floor.glibcxx)) floor.glibcxx = "3.4.19";
  BinaryTraits needs = torch;
  Strings stacks;
  for (const BinaryLinkage* binary : situation.working) {
    if (newer(binary->traits.glibc, floor.glibc)) floor.glibc = needs.glibc = binary->traits.glibc;
    if (newer(binary->traits.glibcxx, floor.glibcxx)) floor.glibcxx = needs.glibcxx = binary->traits.glibcxx;
    if (binary->traits.executable_stack) stacks.push_back(short_path(binary->path, situation.evidence));
  }
  Strings wants;
  Cause warning{.id = CauseId::system_runtime};
  const auto compare = [&](std::string_view family, const std::string& needed, const std::string& by_torch) {
    if (needed == by_torch || by_torch.empty()) return;
    wants.push_back(fmt::format("{}_{}", family, needed));
    warning.evidence.push_back(
        fmt::format("It needs {}; torch needs only {}_{}", wants.back(), family, by_torch));
    warning.fix = "To ship it, build it in a manylinux image.";
  };
  compare("GLIBC", needs.glibc, torch.glibc);
  compare("GLIBCXX", needs.glibcxx, torch.glibcxx);
  if (!stacks.empty()) {
    wants.emplace_back("an executable stack");
    warning.evidence.push_back(listed(stacks) +
                               " asks for an executable stack, which glibc refuses from 2.41");
    warning.fix = trim(fmt::format("{} {}", warning.fix, clear_stack));
  }
  if (wants.empty()) return {};
  warning.summary =
      fmt::format("It needs {}, so it will not load on every host where torch does.", listed(wants));
  return warning;
}

}  // namespace matrix::rules
