#include "diagnose/rules/rules.hpp"

namespace matrix::rules {
namespace {

/// What glibc keeps for all libraries that are loaded late, unless it is told otherwise.
constexpr std::uint64_t surplus = 1664;

Cause too_large(const Situation& situation, const Binaries& binaries, std::string summary) {
  Cause cause{.id = CauseId::static_tls, .summary = std::move(summary)};
  std::uint64_t bytes = 0;
  for (const BinaryLinkage* binary : binaries) {
    bytes += binary->traits.static_tls;
    cause.evidence.push_back(fmt::format("{} has the flag STATIC_TLS and {} bytes of thread storage",
                                         short_path(binary->path, situation.evidence),
                                         binary->traits.static_tls));
  }
  cause.fix = fmt::format(
      "Give the loader more room, with GLIBC_TUNABLES=glibc.rtld.optional_static_tls={} (glibc 2.32 and "
      "later) or by naming the "
      "library in LD_PRELOAD; or rebuild it without the initial-exec model.",
      std::max<std::uint64_t>(2 * bytes, 16384));
  return cause;
}

}  // namespace

Finding static_tls(const Situation& situation) {
  std::string said = situation.probe_output + situation.evidence.torch.failure;
  for (const FailedLoad* load : situation.load_failures) said += '\n' + load->error;
  const Strings refusals =
      lines_with(said, {"cannot allocate memory in static TLS block", "more object with static TLS"});
  if (refusals.empty()) return {};
  Binaries takers;
  for (const Binaries* list : {&situation.blocking, &situation.working})
    std::ranges::copy_if(*list, std::back_inserter(takers),
                         [](const BinaryLinkage* one) { return one->traits.static_tls > 0; });
  Cause cause = too_large(
      situation, takers,
      fmt::format("The loader has no room left for the initial-exec thread storage of {}.",
                  takers.empty() ? "a library" : short_path(takers.front()->path, situation.evidence)));
  cause.evidence.push_back("The loader said: " + refusals.front());
  return cause;
}

Finding warn_of_static_tls(const Situation& situation) {
  if (situation.evidence.depth != Depth::linked) return {};
  Binaries takers;
  std::ranges::copy_if(situation.working, std::back_inserter(takers),
                       [](const BinaryLinkage* one) { return one->traits.static_tls > surplus; });
  if (takers.empty()) return {};
  return too_large(situation, takers,
                   fmt::format("It has more initial-exec thread storage than the {} bytes that glibc keeps "
                               "by default, so it is unlikely to load.",
                               surplus));
}

}  // namespace matrix::rules
