#include "cover/cover.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <bit>

namespace matrix {
namespace {

RC_GTEST_PROP(Cover, IsAsSmallAsBruteForceFinds, ()) {
  constexpr std::size_t items = 14;
  const auto mask = rc::gen::resize(100, rc::gen::inRange(0U, 1U << items));
  std::vector<unsigned> masks(*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, 12)));
  std::vector<std::vector<std::size_t>> sets;
  unsigned all = 0;
  for (unsigned& one : masks) {
    one = *mask;
    one &= *mask;
    all |= one;
    sets.emplace_back();
    for (std::size_t item = 0; item < items; ++item) {
      if ((one >> item & 1U) != 0) sets.back().push_back(item);
    }
  }
  int fewest = static_cast<int>(masks.size());
  for (unsigned choice = 0; choice < 1U << masks.size(); ++choice) {
    unsigned held = 0;
    for (std::size_t set = 0; set < masks.size(); ++set) held |= (choice >> set & 1U) * masks[set];
    if (held == all) fewest = std::min(fewest, std::popcount(choice));
  }
  const SetCover cover = fewest_sets(sets);
  unsigned held = 0;
  for (const std::size_t set : cover.chosen) held |= masks.at(set);
  RC_ASSERT(cover.exact);
  RC_ASSERT(held == all);
  RC_ASSERT(std::ssize(cover.chosen) == fewest);
}

TEST(Cover, TheCanaryTableNeedsOneBuildForEachTorch) {
  const Strings torches{"1.11.0", "1.12.0", "1.13.1"};
  const StringMap table{{"1.12.0", "-+-"}, {"gcc7-key", "---"}, {"old-strings", "---"},
                        {"libcxx", "---"}, {"1.13.1", "--+"},   {"1.11.0", "+--"}};
  matrix::Run run;
  for (const auto& [row, verdicts] : table) {
    run.info.rows.push_back({row, "canary"});
    for (std::size_t i = 0; i < torches.size(); ++i)
      run.cells.push_back({"", row, torches[i], "3.10", verdicts[i] == '+' ? State::pass : State::fail});
  }
  const Cover cover = find_covers(run).at(0);
  EXPECT_EQ(cover.builds, (std::vector<CoveringBuild>{
                              {"1.11.0", {"1.11.0"}}, {"1.12.0", {"1.12.0"}}, {"1.13.1", {"1.13.1"}}}));
  EXPECT_TRUE(cover.uncovered.empty());

  run.cells[0].state = State::unavailable;
  EXPECT_EQ(find_covers(run).at(0).undecided, Strings{"1.11.0"});
}

}  // namespace
}  // namespace matrix
