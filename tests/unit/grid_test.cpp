// The cells of a matrix, the cells that `exclude` and `--only` keep, and the shard that gets each cell.

#include "engine/grid.hpp"

#include "engine/shards.hpp"
#include "helpers.hpp"

namespace matrix {
namespace {

std::vector<Column> torch_columns(const Strings& versions) {
  std::vector<Column> columns;
  for (const std::string& version : versions)
    columns.push_back({.name = version, .version = version, .python = "3.10"});
  return columns;
}

Row release_row(const std::string& version) {
  return {.name = "ext==" + version, .kind = RowKind::release, .python = "3.10"};
}

/// Releases 1.0 and 2.0 of an extension on torch 1.12.0 and 1.13.0.
Grid two_by_two(const MatrixFile& file, const Strings& only = {}) {
  return lay_out(file, torch_columns({"1.12.0", "1.13.0"}), {release_row("1.0"), release_row("2.0")}, only);
}

/// One commit of an extension on torch 1.12.0 and 1.13.0.
Grid built_with(const Strings& builders) {
  const Row row{.name = "ext@main", .where = "matrix.yaml:7", .python = "3.10", .build_with = builders};
  return lay_out({}, torch_columns({"1.12.0", "1.13.0"}), {row}, {});
}

/// "row/column" of each cell that will run.
Strings cells_to_run(const Grid& grid) {
  Strings names;
  for (const Slot& slot : grid.slots) {
    if (!slot.obstacle) names.push_back(grid.rows[slot.row].name + "/" + grid.columns[slot.column].name);
  }
  return names;
}

TEST(LayOut, OnlyTakesRowsColumnsAndCells) {
  const std::vector<std::pair<Strings, Strings>> cases{
      {{"ext==1.0"}, {"ext==1.0/1.12.0", "ext==1.0/1.13.0"}},
      {{"1.13.*"}, {"ext==1.0/1.13.0", "ext==2.0/1.13.0"}},
      {{"ext==1.0/1.12.0/3.10", "*2.0/1.13*"}, {"ext==1.0/1.12.0", "ext==2.0/1.13.0"}}};
  for (const auto& [only, cells] : cases) {
    const Grid grid = two_by_two({}, only);
    EXPECT_EQ(cells_to_run(grid), cells);
    EXPECT_EQ(grid.slots.size(), cells.size());
    EXPECT_EQ(grid.warnings, Strings());
  }
}

TEST(LayOut, KeepsExcludedCellsAndWarnsOfAnEntryThatMatchesNone) {
  const Grid grid = two_by_two({.exclude = {{.extensions = {"ext==1.*"}, .torches = {"1.13.*"}},
                                            {.extensions = {"*==2.0"}, .torches = {"1.12.0"}},
                                            {.where = "matrix.yaml:9", .pythons = {"2.*"}}}});
  EXPECT_EQ(cells_to_run(grid), (Strings{"ext==1.0/1.12.0", "ext==2.0/1.13.0"}));
  ASSERT_EQ(grid.slots.size(), 4);
  for (const Slot& slot : {grid.slots[1], grid.slots[2]})
    EXPECT_EQ(to_string(slot.obstacle.value_or(NoVerdict()).state), "excluded");
  EXPECT_EQ(grid.warnings, Strings{"matrix.yaml:9: this 'exclude' entry matches no cell"});
}

TEST(LayOut, RunsEachBuildWhereBuildWithSays) {
  const Strings on_both{"ext@main~1.12.0/1.12.0", "ext@main~1.12.0/1.13.0"};
  EXPECT_EQ(cells_to_run(built_with({"self"})),
            (Strings{"ext@main~1.12.0/1.12.0", "ext@main~1.13.0/1.13.0"}));
  EXPECT_EQ(cells_to_run(built_with({"1.12.0"})), on_both);
  EXPECT_EQ(cells_to_run(built_with({"1.12.0/3.10"})), on_both);
  EXPECT_EQ(built_with({"*"}).slots.size(), 4);
}

TEST(LayOut, RefusesABuildWithThatIsNoColumn) {
  EXPECT_TRUE(
      contains_all(bad_input_of([] { built_with({"1.12.0+cu113"}); }), {"matrix.yaml:7", "1.12.0+cu113"}));
  EXPECT_TRUE(contains_all(bad_input_of([] { built_with({"1.12.0/3.6"}); }),
                           {"1.12.0 is not a column on Python 3.6"}));
}

TEST(Shards, AreNamedByTwoNumbers) {
  const Shard shard = parse_shard("2/3");
  EXPECT_EQ(shard.index, 2);
  EXPECT_EQ(shard.count, 3);
  for (const char* text : {"0/3", "4/3", "x"})
    EXPECT_TRUE(contains_all(bad_input_of([&] { parse_shard(text); }), {"--shard", text}));
}

TEST(Shards, KeepTogetherTheCellsThatShareATorchOrABuild) {
  EXPECT_EQ(independent_shard_count(two_by_two({})), 2);
  EXPECT_EQ(assign_shards(two_by_two({}), 2), (std::vector{1, 2, 1, 2}));
  EXPECT_EQ(independent_shard_count(built_with({"self"})), 2);
  EXPECT_EQ(independent_shard_count(built_with({"1.12.0"})), 1);
}

TEST(Shards, KeepTogetherTheBuildsAgainstOneMinorVersionAndThenOneTorchsPythons) {
  std::vector<Column> columns;
  std::vector<Row> rows;
  for (const char* python : {"3.10", "3.11"}) {
    for (const char* version : {"1.12.0", "1.13.0", "1.12.1"})
      columns.push_back({.name = version, .version = version, .python = python});
    rows.push_back({.name = "ext@main", .python = python});
  }
  const Grid grid = lay_out({}, columns, rows, {});
  EXPECT_EQ(independent_shard_count(grid), 2);
  EXPECT_EQ(assign_shards(grid, 2), (std::vector{1, 2, 1, 1, 2, 1}));
  const std::vector<int> three = assign_shards(grid, 3);
  EXPECT_EQ(std::set(three.begin(), three.end()).size(), 3);
  EXPECT_TRUE(std::equal(three.begin(), three.begin() + 3, three.begin() + 3));
}

}  // namespace

}  // namespace matrix
