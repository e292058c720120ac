#include "reports/reports.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <array>
#include <cstdio>
#include <random>
#include <utility>

#include "reports/grid.hpp"
#include "reports/printable.hpp"

namespace matrix {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

/// Inside a test, `Run` names a method of GoogleTest's.
using Results = Run;

Cell& add(Run& run, const std::string& row, const std::string& column, State state,
          const std::string& python = "3.10") {
  run.cells.push_back({.id = fmt::format("{}/{}/{}", row, column, python),
                       .extension = row,
                       .torch = column,
                       .python = python,
                       .state = state});
  return run.cells.back();
}

Cell& add_failure(Run& run, const std::string& row, const std::string& column, CauseId cause, bool expected) {
  Cell& cell = add(run, row, column, State::fail);
  cell.cause = {cause, "Two symbols are missing.", {"c10::gone()"}, "Rebuild it."};
  cell.expected = expected;
  cell.unexpected = !expected;
  return cell;
}

Run stored_run() {
  return {.info = {.id = 4,
                   .name = "demo",
                   .file = "my matrix.yaml",
                   .started = "2024-05-06T07:08:09Z",
                   .finished = "2024-05-06T07:09:14Z",
                   .seconds = 65}};
}

Run mixed_run() {
  Run run = stored_run();
  add_failure(run, "ext==1.0", "2.10.0", CauseId::torch_version, true);
  add(run, "ext==1.0", "2.9.0", State::pass).cached = true;
  add_failure(run, "ext==2.0", "2.10.0", CauseId::torch_version, false).change = "regressed";
  Cell& broken = add(run, "ext==2.0", "2.9.0", State::build_failed);
  broken.detail = "ext.cpp:3:1: error: no member named 'x'";
  broken.log = "/logs/build.log";
  broken.unexpected = true;
  add(run, "ext==1.0", "3.0", State::unavailable).detail = "torch 3.0 is not published";
  add(run, "ext==2.0", "3.0", State::unavailable).detail = "torch 3.0 is not published";
  return run;
}

/// A run in which every text that can come from outside holds `text`.
Run run_holding(const std::string& text) {
  Run run{.info = {1, text, text, text, text, 1, text, text, {text}}};
  run.info.rows = {{text, text, text, text, text, text, text, text}};
  run.info.columns = {{text + "0", text, text, text, text}};
  run.info.state_folder = text;
  run.nights = {{1, text}, {0, text}};
  const Cause cause{CauseId::crash, text, {text}, text};
  for (const State state : all_states) {
    Cell& cell = add(run, text, text + std::to_string(run.cells.size()), state,
                     run.cells.size() % 2 == 0 ? text : "3.9");
    cell.detail = cell.reason = cell.binary = cell.excerpt = cell.change = text;
    cell.unexpected = true;
    cell.cause = cause;
    cell.also = cell.warnings = {cause};
    cell.probes = {{text, State::fail, text + ".", text, text}};
    cell.history = {{1, text, State::fail, CauseId::crash}};
    cell.failing_since = cell.last_pass = cell.last_failure = {1, text, text, text, text, text, text};
    cell.periods = {{0, 1, state, CauseId::crash, text, text}};
  }
  return run;
}

/// Two cells in three fail, each with symbols of its own choice and with paths that no other cell has.
Run large_run(int rows, int columns) {
  std::mt19937_64 random(rows);
  const auto hash = [&] { return fmt::format("{:016x}", random()); };
  Strings symbols;
  for (int i = 0; i < 3000; ++i) {
    symbols.push_back(fmt::format(
        "missing at::_ops::op_{}::call(at::Tensor const&, c10::optional<c10::ScalarType>, long)", hash()));
  }
  Run run = stored_run();
  for (int i = 0; i < rows * columns; ++i) {
    const std::string row = fmt::format("extension@{:07x}~2.1.0+cu118", i / columns);
    const std::string column = fmt::format("2.{}.0.dev20240101+cu118", i % columns);
    Cell& cell = i % 3 == 0 ? add(run, row, column, State::pass)
                            : add_failure(run, row, column, CauseId::torch_version, i % 2 == 0);
    cell.log = "/home/user/project/.matrix/logs/" + hash() + ".log";
    cell.probes.assign(
        3, {.name = "import", .state = cell.state, .seconds = static_cast<double>(random() % 9999) / 997});
    for (int past = 0; past < 10; ++past)
      cell.history.push_back({past, fmt::format("2024-05-1{}T07:08:09Z", past), cell.state});
    if (!cell.cause) continue;
    cell.cause->summary = fmt::format("{} symbols are missing.", i);
    for (int n = 0; n < 40; ++n) cell.cause->evidence.push_back(symbols[random() % symbols.size()]);
    const std::string folder = "/home/user/.cache/matrix/cells/" + hash() + "/lib/python3.10/site-packages";
    for (int n = 0; n < 12; ++n) {
      cell.excerpt += fmt::format(
          "  File \"{}/extension/part{}.py\", line {}, in <module>\n    import part\n", folder, n, n);
    }
    cell.detail = cell.probes[0].actual =
        fmt::format("ImportError: {}/_C.so: {}", folder, cell.cause->evidence.back());
  }
  return run;
}

std::string verdict(const Run& run) { return first_line(text_report(run, {.width = 0})); }

std::size_t occurrences(const std::string& text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// Any bytes, with more than their share of those that mean something to a shell, a terminal or a parser.
rc::Gen<std::string> any_text() {
  const auto piece =
      rc::gen::oneOf(rc::gen::arbitrary<std::string>(),
                     rc::gen::element<std::string>(" ", "'", "\\", "\n", "\r", "\x1b]0;", "\x1b[31m", "漢字",
                                                   "\xc2\x9b", "word", "{{name}}"));
  return rc::gen::scale(0.2, rc::gen::map(rc::gen::container<Strings>(piece),
                                          [](const Strings& parts) { return join(parts, ""); }));
}

TEST(Printable, LeavesOnlyText) {
  EXPECT_EQ(printable("caf\xc3\xa9 漢 😀\r\nnext"), "café 漢 😀\nnext");
  EXPECT_EQ(printable("\x1b[01;31m\x1b[Kerror\x1b[m"), "error");
  EXPECT_EQ(printable(std::string("a\0b\x1b[2J\r\x07", 9)), "a␀b␛[2J␍␇");
  // Cut short, overlong, a surrogate, a C1 control and U+FFFF.
  EXPECT_EQ(printable("\xe2\x82|\xc0\xaf|\xed\xa0\x80|\xc2\x9b|\xef\xbf\xbf"), "��|��|���|�|�");
  EXPECT_EQ(display_width("a漢✓😀"), 6);
  EXPECT_THAT(wrapped("one two three abcdefghij", 7), ElementsAre("one two", "three", "abcdefg", "hij"));
}

TEST(Grid, SortsVersionsAsVersionsAndGroupsRows) {
  Results run;
  run.info.columns = {
      {"old-host", "2.9.0"}, {"2.9.0+cu92", "2.9.0", "cu92"}, {"2.9.0+cu118", "2.9.0", "cu118"}};
  run.info.rows = {{.name = "a@f00~new", .recipe = "a", .ref = "f00", .built_with = "2.10.0"},
                   {.name = "b==1", .recipe = "b", .ref = "1"},
                   {.name = "a@f00~old", .recipe = "a", .ref = "f00", .built_with = "2.9.0+cu92"},
                   {.name = "a@ba5~old", .recipe = "a", .ref = "ba5", .built_with = "2.9.0+cu92"},
                   {.name = "a==0.10", .recipe = "a", .ref = "0.10"},
                   {.name = "a==0.9", .recipe = "a", .ref = "0.9"}};
  for (const RowInfo& row : run.info.rows) {
    for (const char* column : {"2.10.0", "old-host", "2.9.0+cu118", "2.9.0+cu92"})
      add(run, row.name, column, State::pass);
  }
  add(run, "b==1", "2.10.0", State::pass, "3.9");
  const ReportGrid grid = arrange(run);
  Strings columns;
  for (const GridColumn& column : grid.columns)
    columns.push_back(join({column.version, column.build, column.python}, " "));
  EXPECT_THAT(columns, ElementsAre("2.9.0 cu92 3.10", "2.9.0 cu118 3.10", "2.9.0 old-host 3.10",
                                   "2.10.0 default 3.9", "2.10.0 default 3.10"));
  Strings rows;
  for (const GridRow& row : grid.rows) rows.push_back(row.info.name);
  EXPECT_THAT(rows, ElementsAre("a==0.9", "a==0.10", "a@f00~old", "a@ba5~old", "a@f00~new", "b==1"));
}

TEST(TextReport, GivesVerdictGridCausesAndNextCommand) {
  EXPECT_EQ(text_report(mixed_run(), {}),
            R"(1 of 6 cells passes, 1 fails as expected, 2 fail unexpectedly and 2 have no verdict.
✓ 1 pass   ✗ 2 fail   ■ 1 build-failed   ○ 2 unavailable
demo, run 4, 2024-05-06 07:08 UTC, 1m05s, Python 3.10

   torch  2.9.0               2.10.0                3.0
ext==1.0  ✓ pass [c]          ✗ torch-version [e]   ○ unavailable
ext==2.0  ■ build-failed [!]  ✗ torch-version [!↓]  ○ unavailable

[!] 2 unexpected   [↓] 1 regressed   [e] 1 expected   [c] 1 cached

✗ torch-version  2 cells, 1 expected
  Built against another torch: symbols are gone, not there yet, or take other parameters.
  ext==2.0/2.10.0/3.10 and 1 more cell
    Two symbols are missing.
    - c10::gone()
    fix: Rebuild it.

■ build  1 cell
  The source did not build.
  ext==2.0/2.9.0/3.10
    ext.cpp:3:1: error: no member named 'x'
    log: /logs/build.log

○ unavailable  2 cells
  No verdict: something is not published, not reachable or not installed.
  ext==1.0/3.0/3.10 and 1 more cell
    torch 3.0 is not published

For a cell's probes, evidence and log:
  matrix show 'ext==2.0/2.10.0/3.10'
)");
}

TEST(TextReport, SaysInOneSentenceWhatCameOfTheRun) {
  Results run = stored_run();
  EXPECT_EQ(verdict(run), "There are no cells to run.");
  add(run, "a", "1", State::pass);
  add(run, "a", "2", State::excluded);
  EXPECT_EQ(verdict(run), "The one cell passes.");
  add(run, "a", "3", State::pass);
  EXPECT_EQ(verdict(run), "Both cells pass.");
  Cell& surprise = add(run, "a", "4", State::pass);
  surprise.unexpected = true;
  surprise.reason = "an old compiler";
  add(run, "a", "5", State::error);
  EXPECT_EQ(verdict(run), "3 of 4 cells pass (1 unexpectedly) and 1 has no verdict.");
  EXPECT_THAT(text_report(run, {}),
              HasSubstr("unexpected pass  1 cell\n  a/4/3.10\n    Expected to fail: an old compiler"));
}

TEST(TextReport, NeverCallsAStaticVerdictAPass) {
  Results run;
  add(run, "a", "1", State::links).warnings.assign(2, {CauseId::pybind11_abi, "The keys differ."});
  add(run, "a", "2", State::unknown).detail = "not an ELF file";
  add_failure(run, "a", "3", CauseId::cxx11_abi, false);
  const std::string text = text_report(run, {});
  EXPECT_THAT(text, StartsWith("1 of 3 cells links, 1 fails and 1 has no verdict."));
  EXPECT_THAT(text, HasSubstr("nothing was run"));
  EXPECT_THAT(text, HasSubstr("warning: pybind11-abi  1 cell\n"));
  EXPECT_THAT(text, Not(HasSubstr("pass")));
  EXPECT_THAT(text, Not(HasSubstr("matrix show")));
  EXPECT_THAT(html_report(run), HasSubstr(R"(<table id="grid" class="static")"));
}

TEST(TextReport, ShowsEveryCellOfAWideGridAndEveryLetterOfALongName) {
  Results run = stored_run();
  const std::string name = std::string(70, 'x') + "-end";
  for (int i = 0; i < 60; ++i) add(run, name, fmt::format("1.{}.0", i), State::pass);
  const std::string text = text_report(run, {.width = 60});
  EXPECT_EQ(occurrences(text, "✓ pass"), 60);
  EXPECT_THAT(text, HasSubstr(std::string(60, 'x') + "\nxxxxxxxxxx-end\n"));
}

TEST(TextReport, DoesNotCutEvidenceOffAtAColon) {
  Results run;
  Cell& cell = add(run, "a", "1", State::fail);
  cell.cause = {CauseId::unknown, "It fails.", {"1", "2", "3", "_C.so wants:", "  first()", "  second()"}};
  EXPECT_THAT(text_report(run, {.brief = true}), HasSubstr("    - _C.so wants:\n      - first()\n\n"));
  EXPECT_THAT(text_report(run, {}), EndsWith("      - second()\n"));
}

TEST(TextReport, ColourChangesNothingElse) {
  const std::string coloured = text_report(mixed_run(), {.color = true});
  EXPECT_THAT(coloured, HasSubstr("\x1b[32m✓ pass\x1b[0m"));
  EXPECT_THAT(lines(printable(coloured)), testing::Pointwise(testing::Truly([](const auto& pair) {
                                                               return trim(std::get<0>(pair)) ==
                                                                      trim(std::get<1>(pair));
                                                             }),
                                                             lines(text_report(mixed_run(), {}))));
}

TEST(TextReport, ABrokenCommandStillRuns) {
  Results run = stored_run();
  const Cell& cell = add(run, "it's $(a) long \\ name, isn't it ''", "1.0+cpu", State::pass);
  for (int width = 20; width < 32; ++width) {
    const std::string text = text_report(run, {.width = width});
    const std::string script = "matrix() { printf %s \"$2\"; }\n" + text.substr(text.rfind("matrix show"));
    FILE* shell =
        popen(script.c_str(), "r");  // NOLINT(bugprone-command-processor): the shell is the judge here
    std::array<char, 200> said{};
    const std::size_t size = fread(said.data(), 1, said.size(), shell);
    EXPECT_EQ(pclose(shell), 0);
    EXPECT_EQ(std::string(said.data(), size), cell.id) << script;
  }
}

TEST(CellReport, HoldsAllThatIsKnown) {
  Results run = mixed_run();
  run.info.rows = {{.name = "ext==1.0", .commit = "0123abcd"}};
  Cell& cell = run.cells[0];
  cell.also = {{CauseId::cxx11_abi, "The ABIs differ."}};
  cell.probes = {{"dims", State::fail, "", "IndexError", "RuntimeError\nframe #0"}};
  cell.history = {{3, "2024-05-05T01:02:03Z", State::pass}};
  cell.excerpt = "last line";
  const std::string text = cell_report(run.info, cell, {});
  for (const char* part :
       {"✗ fail  expected\n", "Cause: torch-version\n", "  - c10::gone()\n", "Also: cxx11-abi\n",
        "    expected: IndexError\n    actual:   RuntimeError\n              frame #0\n", "0123abcd",
        "run 3, 2024-05-05 01:02 UTC  ✓ pass\n", "  last line\n"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
  EXPECT_THAT(text,
              EndsWith("  matrix run 'my matrix.yaml' --only 'ext==1.0/2.10.0/3.10' --lock 4\n  matrix shell "
                       "'ext==1.0/2.10.0/3.10' --run 4\n"));
  EXPECT_EQ(cause_report({CauseId::crash, "It crashed.", {"SIGSEGV"}, "Rebuild it."}, {}),
            "crash\n  It crashed.\n  - SIGSEGV\n  fix: Rebuild it.\n");
}

RC_GTEST_PROP(TextReport, FitsAnyWidthWhateverTheBytes, ()) {
  Results run = run_holding(*any_text());
  // The commands under a break are never cut into lines.
  run.nights.clear();
  const Terminal terminal{.width = *rc::gen::inRange(20, 130)};
  const std::string text = text_report(run, terminal) + cell_report(run.info, run.cells[2], terminal);
  RC_ASSERT(printable(text) == text);
  for (const std::string& line : lines(text))
    RC_ASSERT(std::cmp_less_equal(display_width(line), terminal.width));
}

RC_GTEST_PROP(Reports, ArePrintableWhateverTheBytes, ()) {
  const Results run = run_holding(*any_text());
  const std::string text = html_report(run) + junit_report(run) + markdown_report(run);
  RC_ASSERT(printable(text) == text);
}

TEST(Reports, KeepMarkupAsTextInEveryField) {
  const Results run = run_holding(R"(</script><blink x="1">]]>)");
  for (const std::string& text : {html_report(run), junit_report(run), markdown_report(run)}) {
    EXPECT_THAT(text, HasSubstr("&lt;blink"));
    EXPECT_THAT(text, Not(HasSubstr("<blink")));
  }
}

TEST(Junit, FailsOnlyWhatIsUnexpected) {
  Results run = mixed_run();
  add(run, "ext==1.0", "4.0", State::error);
  add(run, "ext==2.0", "4.0", State::pass).unexpected = true;
  const std::string xml = junit_report(run);
  EXPECT_THAT(xml, HasSubstr(R"(<testsuites tests="8" failures="3" errors="1" skipped="3")"));
  EXPECT_THAT(xml,
              HasSubstr(R"(<testcase classname="demo.ext==1_0" name="ext==1.0/2.9.0/3.10" time="0.000" />)"));
  EXPECT_THAT(xml,
              HasSubstr(R"(<skipped message="expected failure, torch-version: Two symbols are missing.")"));
  EXPECT_THAT(xml, HasSubstr(R"(<failure message="unexpected pass")"));
}

TEST(Junit, NamesThatPrintAlikeStayApart) {
  Results run;
  add(run, "a\xfe", "1", State::pass);
  add(run, "a\xff", "1", State::pass);
  EXPECT_EQ(occurrences(junit_report(run), R"( name="a�/1/3.10")"), 1);
}

TEST(Markdown, HasTheGridAndEachCauseOnce) {
  const std::string text = markdown_report(mixed_run());
  EXPECT_THAT(text, HasSubstr("| torch | 2.9.0 | 2.10.0 | 3.0 |\n|:--|:--|:--|:--|\n"
                              "| `ext==1.0` | ✓ pass `c` | **✗ torch-version** `e` | *○ unavailable* |\n"));
  EXPECT_THAT(text, HasSubstr("#### torch-version (2 cells, 1 expected)"));
  EXPECT_EQ(occurrences(text, "Two symbols are missing."), 1);
}

TEST(Markdown, FitsAStepSummary) {
  Results run = stored_run();
  for (std::size_t i = 0; i < 3000; ++i) {
    const auto id = static_cast<CauseId>(i % cause_names().size());
    add_failure(run, fmt::format("{:*<390}", i), "1", id, false).cause = {
        id, fmt::format("{:*<390}", i), {}, std::string(390, '*')};
  }
  const std::string text = markdown_report(run);
  EXPECT_LT(text.size(), 1U << 20U);
  EXPECT_THAT(text, HasSubstr("Cut short"));
  EXPECT_THAT(text, HasSubstr("### Causes"));
}

TEST(Page, OfACheckLeadsWithWhatTheNewestTorchesBreak) {
  Results run;
  run.info.columns = {{"2.8"}, {"2.9"}, {"2.10"}};
  run.info.rows = {{"pinned==1", "pinned", "1"}, {"pinned==2", "pinned", "2"}, {"wide==1", "wide", "1"}};
  const auto set = [&](const std::string& row, const std::string& results) {
    for (std::size_t i = 0; i < results.size(); ++i) {
      const std::string& torch = run.info.columns[i].name;
      Cell& cell = results[i] == '+' ? add(run, row, torch, State::links)
                                     : add_failure(run, row, torch, CauseId::torch_version, false);
      cell.declared = results[i] != '.';
    }
  };
  set("pinned==1", "+..");
  EXPECT_THAT(html_report(run), HasSubstr("<h1>The one cell links.</h1>"));
  set("pinned==2", ".+.");
  set("wide==1", "+xx");
  const std::string page = html_report(run);
  EXPECT_THAT(page, HasSubstr("<h1>wide==1 fails from torch 2.9 on: torch-version.</h1>"));
  EXPECT_THAT(page,
              HasSubstr("3 of 5 cells link and 2 fail. 4 more fail on a torch that the package rules out."));
  EXPECT_EQ(occurrences(page, R"(<a class="undeclared")"), 4);

  // A pair that was asked for by itself is the answer, whatever the package declares.
  run.cells.clear();
  set("pinned==2", ".");
  EXPECT_THAT(html_report(run), HasSubstr("<h1>pinned==2 fails on torch 2.8: torch-version.</h1>"));
}

TEST(Page, FiveThousandCellsTakeUnderFiveMegabytes) {
  const std::string page = html_report(large_run(100, 50));
  RecordProperty("bytes", std::to_string(page.size()));
  EXPECT_EQ(occurrences(page, "<td><a "), 5000);
  EXPECT_LT(page.size(), 5'000'000);
}

TEST(Reports, GrowWithTheCellsOfADiagonalAndNotWithItsSquare) {
  const auto size = [](int cells) {
    Results run = stored_run();
    for (int i = 0; i < cells; ++i)
      add(run, fmt::format("row{}", 1000 + i), fmt::format("1.{}", 1000 + i), State::pass);
    return std::array{html_report(run).size(), text_report(run, {}).size(), markdown_report(run).size()};
  };
  const auto small = size(300);
  const auto large = size(1200);
  for (std::size_t i = 0; i < small.size(); ++i) EXPECT_LT(large[i], 5 * small[i]);
}

}  // namespace
}  // namespace matrix
