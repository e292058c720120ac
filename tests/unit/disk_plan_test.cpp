#include "engine/disk_plan.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace matrix {
namespace {

/// A grid with drawn sizes: a published row, and a built one that may run on every torch.
struct DrawnRun {
  explicit DrawnRun(unsigned seed) {
    std::mt19937 random(seed);
    std::vector<Column> columns;
    for (unsigned minor = 0; minor < 2 + seed % 4; ++minor) {
      const std::string version = "2." + std::to_string(minor) + ".0";
      columns.push_back({.name = version, .version = version, .python = "3.12"});
    }
    const Row published{.name = "ext==1",
                        .kind = RowKind::release,
                        .python = "3.12",
                        .baseline = seed % 3 == 0 ? "2.0.0" : ""};
    const Row built{.name = "ext@main", .python = "3.12", .build_with = {seed % 2 == 0 ? "*" : "self"}};
    graph = actions_of(lay_out({}, columns, {published, built}, {}));
    for (int item = 0; item < 8; ++item)
      needs.items.push_back({1 + random() % 9, 1 + random() % 30, item > 0});
    for (const ActionId id : graph.ids()) {
      if (graph[id].kind != Action::Kind::install) continue;
      needs.columns[id].own = 1 + random() % 5;
      for (int pick = 0; pick < 3; ++pick) needs.columns[id].items.insert({random() % 8});
    }
    limit = 40 + random() % 120;
  }

  ActionGraph graph;
  DiskNeeds needs;
  std::uint64_t limit = 0;
};

TEST(DiskPlan, RunsEachActionAfterItsInputsAndWithinTheLimit) {
  int short_plans = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    const DrawnRun run(seed);
    const DiskPlan plan = plan_disk(run.graph, run.graph.ids(), run.needs, run.limit);
    short_plans += plan.is_short ? 1 : 0;
    std::set<ActionId> there;
    std::set<ActionId> ran;
    std::set<DiskItemId> items;
    std::uint64_t bytes = 0;
    std::uint64_t peak = 0;
    std::uint64_t download = 0;
    for (const Step& step : plan.steps) {
      const bool installs = run.needs.columns.contains(step.action) && !plan.refused.contains(step.action);
      if (step.removes) {
        ASSERT_EQ(there.erase(step.action), 1);
        bytes -= run.needs.columns.at(step.action).own;
        for (const DiskItemId item : step.items) bytes -= items.erase(item) * run.needs.items[item].bytes;
        continue;
      }
      for (const ActionId input : run.graph[step.action].all_inputs())
        ASSERT_TRUE(there.contains(input) || plan.refused.contains(step.action));
      ASSERT_TRUE(there.insert(step.action).second);
      ran.insert(step.action);
      if (!installs) continue;
      bytes += run.needs.columns.at(step.action).own;
      for (const DiskItemId item : run.needs.columns.at(step.action).items) {
        if (!items.insert(item).second) continue;
        bytes += run.needs.items[item].bytes;
        download += run.needs.items[item].download;
      }
      peak = std::max(peak, bytes);
    }
    EXPECT_EQ(ran.size(), run.graph.size());
    EXPECT_LE(peak, run.limit);
    EXPECT_EQ(std::pair(plan.peak, plan.download), std::pair(peak, download));
  }
  EXPECT_GT(short_plans, 50);
}

}  // namespace
}  // namespace matrix
