// Since when a cell has failed, through a real store: past lost nights, renamed columns, shards and pruning.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "history/comparison.hpp"
#include "packages/version.hpp"
#include "reports/history.hpp"
#include "reports/reports.hpp"
#include "session/stored.hpp"
#include "store/retention.hpp"

namespace matrix {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

/// Stores one run a day. A night is its cells, each as "COLUMN:RESULT" or "COLUMN=VERSION:RESULT". RESULT is
/// "pass", "down", or a cause. The words "unfinished", "shard" and "undated" describe the run, of which the
/// last stores no dates, as older versions did. "keep" prunes all runs that may be pruned.
class Nights {
 public:
  matrix::Run add(const std::string& night) {
    const Strings words = split(night, ' ');
    const std::string date = fmt::format("2024-05-{:02}T03:00:00Z", ++day_);
    matrix::Run run{{.name = "test", .file = "matrix.yaml", .started = date, .finished = date}};
    run.info.rows = {{.name = "ext==1.0", .recipe = "ext"}};
    if (contains(words, "unfinished")) run.info.finished.clear();
    if (contains(words, "shard")) run.info.shard = Shard{1, 2, "plan"};
    for (const std::string& word : words) {
      if (contains(word, ":")) add_cell(run, split(word, ':')[0], split(word, ':')[1]);
    }
    std::int64_t id = 0;
    {
      Store store(folder_.path(), Store::Open::create);
      id = store.add_run(run, {}).id;
      if (!contains(words, "undated") && !run.info.shard) store.save_dates(load_for_report(store, id));
    }
    Store store(folder_.path(), Store::Open::create);
    if (contains(words, "keep")) keep_newest(store, folder_.path(), 1);
    return load_for_report(store, id);
  }

  Diff diff() const { return compare_runs(folder_.path(), "", "latest").first; }

 private:
  static void add_cell(matrix::Run& run, const std::string& column, const std::string& result) {
    const Strings names = split(column, '=');
    const std::string version = Version::parse(names.back()) ? names.back() : "";
    run.info.columns.push_back({names[0], version});
    Cell& cell = run.cells.emplace_back(Cell::of("ext==1.0", names[0], "3.10"));
    cell.state = result == "pass" ? State::pass : result == "down" ? State::unavailable : State::fail;
    if (const auto cause = parse_cause_id(result)) cell.cause = Cause{*cause};
    cell.unexpected = cell.state == State::fail;
  }

  ScratchFolder folder_;
  int day_ = 0;
};

std::string run_and_torch(const std::optional<DatedResult>& result) {
  return result ? fmt::format("{} {}", result->run, result->torch_version) : "none";
}

TEST(Timeline, DatesTheLastCellOfTheLastNight) {
  struct Case {
    Strings nights;
    std::string failing_since;
    std::string last_pass;
  };
  const auto on = [](int day, const char* result) {
    return fmt::format("2.4.dev202405{:02}:{}", day, result);
  };
  const std::string unlisted = "nightly-last-1:down";
  const std::vector<Case> cases{
      {{"2.0:crash"}, "1 2.0", "none"},
      {{"2.0:crash", "2.0:pass"}, "none", "none"},
      {{"2.0:crash", "2.0:pass", "2.0:crash", "2.0:timeout"}, "3 2.0", "2 2.0"},
      // Nights without a verdict neither end a failure nor begin one.
      {{"2.0:pass", "2.0:down", "2.0:crash", "2.0:down", "2.0:crash"}, "3 2.0", "1 2.0"},
      {{"2.0:pass", "2.0:crash", "2.0:down", "2.0:down"}, "2 2.0", "1 2.0"},
      {{"2.0:pass", "2.0:down"}, "none", "1 2.0"},
      {{on(1, "pass"), on(2, "crash"), unlisted, on(4, "crash")}, "2 2.4.dev20240502", "1 2.4.dev20240501"},
      {{on(1, "pass"), on(2, "crash"), "2.3.dev20240101:pass " + unlisted, on(4, "crash")},
       "2 2.4.dev20240502",
       "1 2.4.dev20240501"},
      // A run that lacks a shard counts, and a shard by itself does not.
      {{"2.0:pass", "2.0:crash unfinished", "2.0:pass shard", "2.0:crash"}, "2 2.0", "1 2.0"},
      // Pruning loses no date, also of runs that stored none.
      {{"2.0:pass", "2.0:crash keep", "2.0:crash keep", "2.0:down keep", "2.0:crash keep"}, "2 2.0", "1 2.0"},
      {{"2.0:pass undated", "2.0:crash undated", "2.0:crash undated keep", "2.0:crash"}, "2 2.0", "1 2.0"},
      // A column is renamed, or follows the newest release.
      {{"2.0:pass", "2.0:crash", "stable=2.0:crash", "other=2.0:timeout"}, "2 2.0", "1 2.0"},
      {{on(1, "pass"), on(2, "crash"), "next=" + on(3, "crash")}, "2 2.4.dev20240502", "1 2.4.dev20240501"},
      {{"2.0:pass", "2.1:crash", "latest:down", "2.2:crash"}, "2 2.1", "1 2.0"},
      {{"2.0:pass", "2.1:crash", "2.2:timeout"}, "3 2.2", "none"},
      // A column that is added replaces none.
      {{"2.0:crash", "2.0:crash 2.1:pass", "2.1:pass 2.2:crash"}, "3 2.2", "none"},
      {{"2.0:crash", "2.0:crash twin=2.0:crash"}, "2 2.0", "none"},
      {{"2.2:crash", "2.1:crash"}, "2 2.1", "none"},
      // One run has several nightlies.
      {{on(1, "pass ") + on(2, "crash ") + on(3, "crash")}, "1 2.4.dev20240502", "1 2.4.dev20240501"},
      {{on(1, "crash"), on(2, "pass ") + on(3, "crash")}, "2 2.4.dev20240503", "2 2.4.dev20240502"},
      {{on(1, "pass"), on(2, "crash ") + on(3, "crash")}, "2 2.4.dev20240502", "1 2.4.dev20240501"},
      {{on(5, "pass"), on(2, "crash")}, "2 2.4.dev20240502", "none"}};
  for (const Case& one : cases) {
    SCOPED_TRACE(join(one.nights, " | "));
    Nights nights;
    Cell cell;
    for (const std::string& night : one.nights) cell = nights.add(night).cells.back();
    EXPECT_EQ(run_and_torch(cell.failing_since), one.failing_since);
    EXPECT_EQ(run_and_torch(cell.last_pass), one.last_pass);
  }
}

TEST(Timeline, EveryReportTellsOfABreakTwoWeeksLater) {
  Nights nights;
  matrix::Run run;
  for (int day = 1; day <= 18; ++day)
    run = nights.add(fmt::format("2.4.dev202405{:02}:{}", day,
                                 day < 4    ? "pass"
                                 : day == 9 ? "down"
                                            : "crash"));
  const Cell& cell = run.cells[0];
  Strings periods;
  for (const Period& one : cell.periods)
    periods.push_back(fmt::format("{}-{} {}", one.first_run, one.last_run, to_string(one.state)));
  EXPECT_THAT(periods, ElementsAre("10-18 fail", "9-9 unavailable", "4-8 fail", "1-3 pass"));
  EXPECT_EQ(run.nights.size(), 18);
  EXPECT_EQ(cell.history.size(), Store::remembered_runs);

  const Diff diff = nights.diff();
  EXPECT_THAT(diff_report(diff, {}),
              StartsWith("1 cell has failed since 2024-05-04: crash. Nothing else is new."));
  for (const std::string& text :
       {cell_report(run.info, cell, {.width = 0}), markdown_report(run), html_report(run), junit_report(run),
        diff_report(diff, {}), diff_markdown(diff)}) {
    for (const char* part :
         {"2024-05-04 (run 4), torch 2.4.dev20240504", "2024-05-03 (run 3), torch 2.4.dev20240503",
          "--good 2.4.dev20240503 --bad 2.4.dev20240504", "--lock 18"})
      EXPECT_THAT(text, HasSubstr(part));
  }

  nights.add("nightly-last-1:down");
  EXPECT_THAT(diff_report(nights.diff(), {}),
              StartsWith("1 cell has failed since 2024-05-04: crash. 1 no-verdict;"));
}

}  // namespace
}  // namespace matrix
