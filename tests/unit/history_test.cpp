// What a run expected, how it differs from earlier runs, and how its shards make one run.

#include <csignal>

#include "diagnose/judge.hpp"
#include "helpers.hpp"
#include "history/comparison.hpp"
#include "history/expectations.hpp"
#include "history/merge.hpp"
#include "history/stale.hpp"
#include "model/json.hpp"
#include "spec/matrix_file.hpp"

namespace matrix {
namespace {

/// A cell as it is stored. `name` is "row/column", and `fields` are further members of its JSON.
Cell stored_cell(const std::string& name, const std::string& state, const std::string& fields = "") {
  const Strings parts = split(name, '/');
  return from_json_text<Cell>(
      expand(R"({"id": "{row}/{column}/3.10", "extension": "{row}", "torch": "{column}", "python": "3.10",
                 "state": "{state}")",
             {{"row", parts.at(0)}, {"column", parts.at(1)}, {"state", state}}) +
      fields + "}");
}

/// A cell with a failed probe for each of `probes`, which are "name:cause". The first cause is the cell's.
Cell failed_cell(const std::string& name, const Strings& probes) {
  Strings results;
  for (const std::string& probe : probes)
    results.push_back(R"({"state": "fail", "name": ")" + replace_all(probe, ":", R"(", "cause": ")") + "\"}");
  return stored_cell(name, "fail",
                     R"(, "cause": {"id": ")" + split(probes.at(0), ':').at(1) + R"("}, "probes": [)" +
                         join(results, ", ") + "]");
}

/// A finished run of these cells, in which `expect` is the YAML of the matrix file's `expect:`.
matrix::Run finished_run(std::vector<Cell> cells, const std::string& expect = "[]") {
  const MatrixFile file = parse_matrix(
      "torch: {version: 1.12.0}\nextensions: {recipe: canary}\nexpect: " + expect, "matrix.yaml");
  for (Cell& cell : cells) apply_expectations(file.expect, cell);
  return {{.id = 1, .file = "matrix.yaml", .finished = "2022-07-21T03:00:00Z"}, std::move(cells)};
}

/// "row/column" of each unexpected cell.
Strings unexpected_cells(const matrix::Run& run) {
  Strings names;
  for (const Cell& cell : run.cells) {
    if (cell.unexpected) names.push_back(cell.extension + "/" + cell.torch);
  }
  return names;
}

TEST(Expectations, LeaveUnexpectedAFailureAPassAndAnotherCause) {
  const std::vector<Cell> cells{
      stored_cell("ext==1.0/1.12.0", "pass"), failed_cell("ext==1.0/1.13.0", {"import:torch-version"}),
      failed_cell("ext==2.0/1.12.0", {"import:torch-version"}), stored_cell("ext==2.0/1.13.0", "pass")};
  const std::map<std::string, Strings> cases{
      {"{extension: '*==2.0', torch: 1.12.0}", {}},
      {"", {"ext==2.0/1.12.0"}},
      {"{extension: ext==2.0}", {"ext==2.0/1.13.0"}},
      {"{extension: '*==2.0', torch: 1.12.0, cause: slowdown}", {"ext==2.0/1.12.0"}}};
  for (const auto& [entry, unexpected] : cases) {
    SCOPED_TRACE(entry);
    const matrix::Run run = finished_run(cells, "[{extension: 'ext==1.*', torch: '1.13.*'}, " + entry + "]");
    EXPECT_EQ(unexpected_cells(run), unexpected);
    EXPECT_EQ(exit_status(run), unexpected.empty() ? 0 : 1);
  }
}

TEST(Expectations, OfACauseCoverOnlyTheProbesThatFailOfIt) {
  const std::vector<Cell> cells{failed_cell("alone/1.12.0", {"exception:pybind11-abi"}),
                                failed_cell("alike/1.12.0", {"exception:pybind11-abi", "other:pybind11-abi"}),
                                failed_cell("crashes/1.12.0", {"exception:pybind11-abi", "other:crash"}),
                                failed_cell("asserts/1.12.0", {"exception:pybind11-abi", "other:unknown"})};
  const std::map<std::string, Strings> cases{{"", {"crashes/1.12.0", "asserts/1.12.0"}},
                                             {"{extension: crashes, cause: crash}", {"asserts/1.12.0"}},
                                             {"{probes: 'oth*'}", {}},
                                             {"{probes: call}", {"crashes/1.12.0", "asserts/1.12.0"}}};
  for (const auto& [entry, unexpected] : cases) {
    SCOPED_TRACE(entry);
    const matrix::Run run =
        finished_run(cells, "[{torch: '*', cause: pybind11-abi, reason: known}, " + entry + "]");
    EXPECT_EQ(unexpected_cells(run), unexpected);
    EXPECT_EQ(exit_status(run), unexpected.empty() ? 0 : 1);
    for (const Cell& cell : run.cells) EXPECT_EQ(cell.reason, "known");
  }
}

/// Compares `run` with the earlier runs, which come newest first.
Comparison compared(const matrix::Run& run, const std::vector<matrix::Run>& earlier) {
  Comparison comparison(run);
  for (const matrix::Run& past : earlier) comparison.add_earlier_run(as_past(past));
  return comparison;
}

TEST(Comparison, ListsAnotherCauseThenNewCellsThenThoseThatAreGone) {
  const matrix::Run before = finished_run(
      {stored_cell("ext==1.0/1.12.0", "pass"), failed_cell("ext==1.0/moving", {"import:torch-version"})});
  const matrix::Run now = finished_run({failed_cell("ext==1.0/1.14.0", {"import:torch-version"}),
                                        failed_cell("ext==1.0/moving", {"import:cxx11-abi"})});
  Strings changes;
  for (const Change& change : compared(now, {before}).diff().changes)
    changes.push_back(change.change + (change.cause ? " " + id_text(*change.cause) : ""));
  EXPECT_EQ(changes, (Strings{"cause-changed cxx11-abi", "new torch-version", "gone"}));
}

TEST(Comparison, SeesARegressionPastANightWithoutAVerdict) {
  const matrix::Run good = finished_run({stored_cell("ext==1.0/1.12.0.dev20220719+cpu", "pass")});
  const matrix::Run missed = finished_run({stored_cell("ext==1.0/1.12.0.dev20220720+cpu", "unavailable")});
  const matrix::Run broken =
      finished_run({failed_cell("ext==1.0/1.12.0.dev20220721+cpu", {"import:cxx11-abi"})});
  EXPECT_EQ(compared(missed, {good}).exit_status(), 3);
  const Comparison comparison = compared(broken, {missed, good});
  EXPECT_EQ(comparison.mark(0), "regressed");
  EXPECT_EQ(comparison.exit_status(), 1);
}

ProbeEvidence raising_probe(const std::string& name, const std::string& type,
                            const std::string& message = "") {
  return {.name = name,
          .kind = ProbeKind::code,
          .ending = ProbeEnding::raised,
          .actual = trim(type + ": " + message),
          .raised = RaisedException{type, message}};
}

ProbeEvidence crashing_probe(const std::string& name) {
  return {.name = name,
          .kind = ProbeKind::code,
          .ending = ProbeEnding::crashed,
          .actual = "SIGSEGV",
          .signal = SIGSEGV};
}

ProbeEvidence failing_tests(const Strings& tests) {
  return {.name = "tests",
          .kind = ProbeKind::command,
          .ending = ProbeEnding::returned,
          .actual = "exit status 1",
          .failed_tests = tests};
}

/// The cell of an extension that imports, and whose further probes end like this.
Cell probed_cell(std::vector<ProbeEvidence> probes) {
  probes.insert(probes.begin(), {.name = "import", .ending = ProbeEnding::returned, .passed = true});
  Cell cell = stored_cell("ext==1.0/1.12.0", "not-run");
  record(judge({.binaries = {"/env/ext/_C.so"}, .probes = probes, .loaded = {"/env/ext/_C.so"}}), cell);
  return cell;
}

TEST(Cell, DeclaresATorchThatItsRangeAllowsAndARebuildOfOne) {
  for (const auto& [torch, declared] :
       std::map<std::string, bool>{{"1.12.0+cpu", true}, {"1.12.0.post2", true}, {"1.12.1", false}}) {
    Evidence evidence;
    evidence.declared_torch = "==1.12.0";
    evidence.torch.version = torch;
    Cell cell;
    record(judge(evidence), cell);
    EXPECT_EQ(cell.declared, declared) << torch;
  }
}

TEST(Comparison, SeesANewFailureInACellThatFailedBefore) {
  struct Case {
    std::vector<ProbeEvidence> before;
    std::vector<ProbeEvidence> now;
    Strings new_failures;
  };
  const ProbeEvidence known = raising_probe("known", "AssertionError");
  const ProbeEvidence second = raising_probe("second", "AssertionError");
  const ProbeEvidence second_passes{
      .name = "second", .kind = ProbeKind::code, .ending = ProbeEnding::returned, .passed = true};
  const std::vector<Case> cases{
      {{known, second_passes}, {known, second}, {"the probe second fails: AssertionError:"}},
      {{known},
       {raising_probe("known", "KeyError", "0")},
       {"the probe known ends in KeyError, not AssertionError"}},
      {{crashing_probe("known"), second},
       {crashing_probe("known"), crashing_probe("second")},
       {"the probe second fails as crash, not unknown"}},
      {{failing_tests({"a.py::test_old"})},
       {failing_tests({"a.py::test_old", "b.py::test_new"})},
       {"the test b.py::test_new fails"}},
      {{raising_probe("known", "AssertionError", "1")}, {raising_probe("known", "AssertionError", "2")}, {}},
      {{known, second}, {known, second_passes}, {}}};
  for (const Case& one : cases) {
    SCOPED_TRACE("case " + std::to_string(&one - cases.data()));
    const matrix::Run now = finished_run({probed_cell(one.now)});
    const Comparison comparison = compared(now, {finished_run({probed_cell(one.before)})});
    EXPECT_EQ(comparison.mark(0), one.new_failures.empty() ? "" : "cause-changed");
    EXPECT_EQ(comparison.exit_status(), one.new_failures.empty() ? 0 : 1);
    const Diff diff = comparison.diff();
    EXPECT_EQ(diff.changes.empty() ? Strings() : diff.changes[0].new_failures, one.new_failures);
    EXPECT_EQ(compared(now, {now}).exit_status(), 0);
  }
}

TEST(Expectations, OfOneTestDoNotCoverAnother) {
  const std::string expect = "{cause: test-failed, tests: '*::test_old'}";
  EXPECT_EQ(exit_status(finished_run({probed_cell({failing_tests({"a.py::test_old"})})}, expect)), 0);
  EXPECT_EQ(
      exit_status(finished_run({probed_cell({failing_tests({"a.py::test_old", "b.py::test_new"})})}, expect)),
      1);
}

TEST(Comparison, OffersBisectOnlyIfTheTorchOrTheExtensionHasChanged) {
  const matrix::Run now = finished_run({failed_cell("ext==1.0/1.12.0.dev20220721", {"check:unknown"})});
  const std::map<std::string, Strings> cases{
      {"1.12.0.dev20220721", {}},
      {"1.12.0.dev20220701",
       {"matrix bisect matrix.yaml --extension ext==1.0 --python 3.10 --good 1.12.0.dev20220701 --bad "
        "1.12.0.dev20220721"}}};
  for (const auto& [torch, commands] : cases) {
    const Diff diff = compared(now, {finished_run({stored_cell("ext==1.0/" + torch, "pass")})}).diff();
    EXPECT_EQ(diff.changes.at(0).change, "regressed");
    EXPECT_EQ(diff.changes.at(0).bisect, commands);
  }
}

TEST(StaleNightlies, AreThoseMoreThanTwoDaysOld) {
  const MatrixFile file =
      parse_matrix("torch: {nightly: {last: 1}}\nextensions: {recipe: canary}", "matrix.yaml");
  Column column = file.columns.at(0).common;
  column.name = column.version = "1.12.0.dev20220725";
  for (const char* today : {"2022-07-26T03:00:00Z", "2022-07-27T23:00:00Z"})
    EXPECT_EQ(stale_nightlies(file, {column}, {}, today), Strings());
  for (const auto& [today, age] :
       StringMap{{"2022-07-28T00:00:00Z", "3 days"}, {"2022-08-03T03:00:00Z", "9 days"}}) {
    const Strings warnings = stale_nightlies(file, {column}, {}, today);
    ASSERT_EQ(warnings.size(), 1);
    EXPECT_TRUE(contains_all(warnings[0], {"stale", age}));
  }
}

/// One of three shards of a plan, with one cell that passes.
ShardRun passing_shard(int index) {
  const std::string number = std::to_string(index);
  matrix::Run run = finished_run({stored_cell("ext==1.0/1.12." + number, "pass")});
  run.info.shard = Shard{index, 3, "plan"};
  return {"shard-" + number, run.info, {}, run.cells};
}

TEST(Merge, NeverGivesStatus0WithoutAShard) {
  const std::map<std::vector<int>, Strings> cases{{{1, 2, 3}, {}},
                                                  {{1, 3}, {"shard 2/3 is missing"}},
                                                  {{1, 1, 3}, {"shard 2/3 is missing"}},
                                                  {{1, 2}, {"shard 3/3 is missing"}}};
  for (const auto& [given, warnings] : cases) {
    std::vector<ShardRun> shards;
    for (const int index : given) shards.push_back(passing_shard(index));
    const MergedRun merger = merge_shards(shards);
    EXPECT_EQ(merger.info.warnings, warnings);
    matrix::Run merged{merger.info};
    for (const ShardRun* shard : merger.shards) merged.cells.push_back(shard->cells.at(0));
    const int status = warnings.empty() ? 0 : 3;
    EXPECT_EQ(exit_status(merged), status);
    EXPECT_EQ(compared(merged, {finished_run(merged.cells)}).exit_status(), status);
  }
}

TEST(Merge, RefusesAndNamesAShardOfAnotherPlan) {
  const std::map<std::string, void (*)(ShardRun&)> changes{
      {"options, sources, lock or cells differ", [](ShardRun& run) { run.info.shard = {2, 3, "other"}; }},
      {"are of different plans", [](ShardRun& run) { run.info.shard = {2, 4, "plan"}; }},
      {"is not a shard", [](ShardRun& run) { run.info.shard.reset(); }},
      {"the bytes of ext==1.0", [](ShardRun& run) { run.cells.at(0).binary = "other"; }}};
  for (const auto& [words, change] : changes) {
    std::vector<ShardRun> shards{passing_shard(1), passing_shard(2)};
    for (ShardRun& shard : shards) shard.cells.at(0).binary = "same";
    EXPECT_NO_THROW(merge_shards(shards));
    change(shards[1]);
    EXPECT_TRUE(contains_all(bad_input_of([&] { merge_shards(shards); }), {"shard-2", words}));
  }
}

}  // namespace

}  // namespace matrix
