#include "history/bisection.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <bit>
#include <set>

namespace matrix {
namespace {

/// A cell with the probes "import" and "call". `.` passes, `X` does not load for the followed cause and `o`
/// for another, `c` loads and fails its call, `b` does not build, and `?` is unavailable.
Trial trial_of(const std::string& builds, std::size_t index) {
  const auto failure = [](CauseId cause, State import, State call) {
    return Cell{.state = State::fail, .cause = Cause{cause}, .probes = {{"import", import}, {"call", call}}};
  };
  const std::map<char, Cell> cells{
      {'.', {.state = State::pass, .probes = {{"import", State::pass}, {"call", State::pass}}}},
      {'X', failure(CauseId::torch_version, State::fail, State::not_run)},
      {'o', failure(CauseId::missing_library, State::fail, State::not_run)},
      {'c', failure(CauseId::pybind11_abi, State::pass, State::fail)},
      {'b', {.state = State::build_failed, .cause = Cause{CauseId::build}}},
      {'?', {.state = State::unavailable}}};
  return {.name = std::to_string(index), .cell = cells.at(builds[index])};
}

/// `checks` has what the static check says of each build.
Bisection search(const std::string& builds, const std::string& checks = {}) {
  BisectRange line{builds.size(), [&](std::size_t index) { return trial_of(builds, index); }};
  if (!checks.empty()) line.check = [&](std::size_t index) { return trial_of(checks, index); };
  return bisect(line, {}, [](const Trial& /*trial*/) {});
}

std::string random_builds(const std::string& letters) {
  const auto count = *rc::gen::inRange<std::size_t>(0, 60);
  return *rc::gen::container<std::string>(count, rc::gen::elementOf(letters));
}

RC_GTEST_PROP(Bisection, TakesTheFewestSteps, ()) {
  const std::string before = "." + random_builds(".c");
  const std::string builds = before + random_builds("X") + "X";
  const Bisection result = search(builds);
  RC_ASSERT(result.first_bad == std::to_string(before.size()));
  RC_ASSERT(exit_status(result) == 0);
  // An earlier failure of another kind takes a search of its own.
  const std::size_t searches = before.find('c') == std::string::npos ? 1 : 2;
  RC_ASSERT(result.tried.size() <= 2 + searches * std::bit_width(builds.size() - 2));
  const std::size_t first = std::stoul(result.first_failing.value_or(""));
  RC_ASSERT(builds[first - 1] == '.' && builds[first] != '.');
}

RC_GTEST_PROP(Bisection, NarrowsAsFarAsBrokenBuildsAllowAndTriesNoneTwice, ()) {
  const std::string builds = "." + random_builds(".cob?") + random_builds("Xob?") + "X";
  const Bisection result = search(builds);
  const std::size_t good = builds.find_last_of(".c");
  const std::size_t bad = builds.find('X');
  RC_ASSERT(result.last_good == std::to_string(good));
  RC_ASSERT(result.first_bad == std::to_string(bad));
  RC_ASSERT(result.undecided.size() == bad - good - 1);
  RC_ASSERT(exit_status(result) == (bad == good + 1 ? 0 : 3));
  std::set<std::string> names;
  for (const Trial& trial : result.tried) RC_ASSERT(names.insert(trial.name).second);
}

TEST(Bisection, LeavesABrokenStretchQuickly) {
  const Bisection result =
      search(std::string(10, '.') + std::string(30, 'b') + std::string(15, '.') + "XXXXX");
  EXPECT_EQ(result.first_bad, "55");
  EXPECT_EQ(result.first_failing, "10");
  // Twelve for the followed fault, and at most four to halve the builds before the stretch.
  EXPECT_LE(result.tried.size(), 12 + 4);
}

TEST(Bisection, FollowsTheFaultOfTheBadEnd) {
  EXPECT_EQ(search("cc.cXX").first_bad, "4");
  EXPECT_EQ(search("..X.cc").first_bad, "4");
  EXPECT_EQ(search(".XXXbb").first_bad, "4");
}

TEST(Bisection, ChecksBothEnds) {
  for (const auto& [builds, status] :
       std::map<std::string, int>{{"X.X", 1}, {".X.", 1}, {"b.X", 1}, {"?.X", 3}, {".X?", 3}}) {
    const Bisection result = search(builds);
    EXPECT_EQ(exit_status(result), status) << builds;
    EXPECT_FALSE(result.first_bad) << builds;
    EXPECT_EQ(result.tried.size(), 2) << builds;
  }
}

TEST(Bisection, TrustsTheStaticCheckOnlyWhereItCanKnow) {
  const auto checked = [](const Bisection& result) {
    return std::ranges::count(result.tried, true, &Trial::checked);
  };
  EXPECT_EQ(checked(search("..XXX", "..XXX")), 1);
  EXPECT_EQ(search("..XXX", ".....").first_bad, "2");
  EXPECT_EQ(search("...XX", "XXXXX").first_bad, "3");
  EXPECT_EQ(search("...XX", "..oXX").first_bad, "3");
  EXPECT_EQ(checked(search("..ccc", "..ccc")), 0);
}

}  // namespace
}  // namespace matrix
