#include "history/new_failures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace matrix {
namespace {

/// Older runs name neither a probe's cause nor its tests.
bool is_itemized(const PastCell& cell) {
  return !cell.failed_probes.empty() && cell.failed_probes.front().cause;
}

/// Failures that no rule explains are told apart by how their message begins: "KeyError", "no exception".
std::string error_kind(const ProbeResult& probe) {
  return probe.actual.substr(0, probe.actual.find_first_of(":\n"));
}

/// Whether each probe that fails now ended the same way before. Its message may since have gained a prefix.
bool ends_alike(const PastCell& before, const PastCell& now) {
  return !now.failed_probes.empty() && std::ranges::all_of(now.failed_probes, [&](const ProbeResult& probe) {
    const auto known = std::ranges::find(before.failed_probes, probe.name, &ProbeResult::name);
    return known != before.failed_probes.end() && probe.actual.ends_with(known->actual);
  });
}

void compare(const ProbeResult& before, const ProbeResult& now, Strings& found) {
  if (before.cause && before.cause != now.cause && now.cause) {
    found.push_back(fmt::format("the probe {} fails as {}, not {}", now.name, to_string(now.cause),
                                to_string(before.cause)));
  } else if (now.cause == CauseId::unknown && error_kind(before) != error_kind(now)) {
    found.push_back(
        fmt::format("the probe {} ends in {}, not {}", now.name, error_kind(now), error_kind(before)));
  } else if (before.cause) {
    const std::set<std::string> known(before.failed_tests.begin(), before.failed_tests.end());
    for (const std::string& test : now.failed_tests) {
      if (!known.contains(test)) found.push_back(fmt::format("the test {} fails", test));
    }
    if (!known.empty() && now.failed_tests.empty() && now.cause)
      found.push_back(fmt::format("the probe {} fails outside its tests", now.name));
    if (!now.failed_tests.empty() && !now.other_failure.empty() && before.other_failure.empty())
      found.push_back(fmt::format("in the probe {}, {}", now.name, now.other_failure));
  }
}

}  // namespace

bool fails_alike(const PastCell& before, const PastCell& now) {
  if (before.state != now.state) return false;
  if (before.cause == now.cause) return true;
  // Older runs explain neither a command nor a test.
  return before.cause == CauseId::unknown && !is_itemized(before) &&
         (now.cause == CauseId::test_failed || ends_alike(before, now));
}

Strings new_failures(const PastCell& before, const PastCell& now) {
  Strings found;
  if (before.state != State::fail || now.state != State::fail) return found;
  for (const ProbeResult& probe : now.failed_probes) {
    const auto known = std::ranges::find(before.failed_probes, probe.name, &ProbeResult::name);
    if (known == before.failed_probes.end()) {
      found.push_back(fmt::format("the probe {} fails: {}", probe.name, probe.detail));
    } else {
      compare(*known, probe, found);
    }
  }
  if (!found.empty() || (!is_itemized(before) && ends_alike(before, now))) return found;
  for (const CauseId cause : now.also) {
    // A cause that says how a probe ended can be compared even with older runs, which name it the same way.
    if (cause != before.cause && std::ranges::count(before.also, cause) == 0 &&
        (is_itemized(before) || traits_of(cause).ends_probe))
      found.push_back("it also fails as " + to_string(cause));
  }
  return found;
}

}  // namespace matrix
