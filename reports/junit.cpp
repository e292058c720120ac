#include <fmt/format.h>

#include <pugixml.hpp>
#include <sstream>
#include <unordered_map>

#include "reports/grid.hpp"
#include "reports/printable.hpp"
#include "reports/reports.hpp"
#include "reports/words.hpp"

namespace matrix {
namespace {

constexpr std::size_t longest_message = 500;
/// CI servers limit the size of a report, and thousands of whole logs would pass any limit.
constexpr std::size_t longest_body = 4000;

/// The element that says how a case ended; empty for a success.
std::string_view ending(const Cell& cell) {
  if (cell.unexpected || (is_failure(cell.state) && !cell.expected)) return "failure";
  if (cell.state == State::error) return "error";
  return cell.state == State::pass || cell.state == State::links ? "" : "skipped";
}

/// The element that says how one of the cell's tests ended; empty for a success.
std::string_view ending(const Cell& cell, const std::string& outcome) {
  if (outcome == "passed") return "";
  return outcome == "failed" && !cell.expected ? "failure" : "skipped";
}

struct Totals {
  std::map<std::string_view, std::size_t> endings;
  std::size_t tests = 0;
  double seconds = 0;

  void add(const Cell& cell) {
    ++endings[ending(cell)];
    ++tests;
    seconds += cell.seconds;
    for (const ProbeResult& probe : cell.probes) {
      tests += probe.tests.size();
      for (const auto& [test, outcome] : probe.tests) ++endings[ending(cell, outcome)];
    }
  }

  std::vector<std::pair<const char*, std::string>> attributes() {
    return {{"tests", std::to_string(tests)},
            {"failures", std::to_string(endings["failure"])},
            {"errors", std::to_string(endings["error"])},
            {"skipped", std::to_string(endings["skipped"])},
            {"time", fmt::format("{:.3f}", seconds)}};
  }
};

void set(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = printable_line(value).c_str();
}

std::string message(const Cell& cell) {
  std::string text = cell_word(cell);
  if (cell.expected) text = "expected failure, " + text;
  if (cell.unexpected && !is_failure(cell.state)) text = "unexpected " + text;
  const bool explained = cell.state == State::fail && cell.cause && cell.cause->id != CauseId::unknown;
  const std::string& why = explained ? cell.cause->summary : cell.detail;
  if (!why.empty()) text += ": " + why;
  if (!cell.reason.empty()) text += fmt::format(" (expected: {})", cell.reason);
  return shortened(printable_line(text), longest_message);
}

/// A long report loses its middle, since the cause is at its start and the commands at its end.
std::string body(const RunInfo& run, const Cell& cell) {
  std::string text = cell_report(run, cell, {.width = 0});
  if (text.size() <= longest_body) return text;
  return printable(text.substr(0, longest_body / 2) + "\n[…]\n" +
                   text.substr(text.size() - longest_body / 2));
}

/// Jenkins reads what follows a class name's last dot as the class, so versions must not bring theirs.
std::string class_name(const RunInfo& run, const RowInfo& row) {
  return replace_all(run.name.empty() ? "matrix" : run.name, ".", "_") + "." +
         replace_all(row.name, ".", "_");
}

void describe(pugi::xml_node test, const RunInfo& run, const Cell& cell) {
  set(test, "time", fmt::format("{:.3f}", cell.seconds));
  const std::string element(ending(cell));
  if (!element.empty()) {
    pugi::xml_node result = test.append_child(element.c_str());
    set(result, "message", message(cell));
    if (element != "skipped") {
      set(result, "type", cell_word(cell));
      result.text() = body(run, cell).c_str();
      return;
    }
  }
  if (!cell.warnings.empty() || cell.partial || cell.flaky) {
    test.append_child("system-out").text() = body(run, cell).c_str();
  }
}

void add_tests(pugi::xml_node suite, const std::string& class_name, const std::string& cell_name,
               const Cell& cell) {
  for (const ProbeResult& probe : cell.probes) {
    for (const auto& [name, outcome] : probe.tests) {
      pugi::xml_node test = suite.append_child("testcase");
      set(test, "classname", class_name);
      set(test, "name", fmt::format("{} {}: {}", cell_name, probe.name, name));
      const std::string element(ending(cell, outcome));
      if (!element.empty())
        set(test.append_child(element.c_str()), "message",
            outcome == "failed" && cell.expected ? "expected failure" : outcome);
    }
  }
}

}  // namespace

std::string junit_report(const Run& run) {
  Totals all;
  for (const Cell& cell : run.cells) all.add(cell);
  std::ostringstream out;
  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites";
  for (const auto& [name, value] : all.attributes()) out << fmt::format(" {}=\"{}\"", name, value);
  out << ">\n";

  std::unordered_map<std::string, int> uses;
  // Each row gets its own XML tree, so that the whole run is never in memory twice.
  for (const GridRow& row : arrange(run).rows) {
    RunInfo info{
        .id = run.info.id, .name = run.info.name, .file = run.info.file, .started = run.info.started};
    info.rows = {row.info};
    info.state_folder = run.info.state_folder;
    info.json_file = run.info.json_file;
    pugi::xml_document document;
    pugi::xml_node suite = document.append_child("testsuite");
    set(suite, "name", row.info.name);
    Totals totals;
    for (const auto& [column, cell] : row.cells) {
      totals.add(*cell);
      // GitLab drops a case whose name it has seen, and names that differ in unprintable bytes print alike.
      std::string name = printable_line(cell->id);
      if (const int use = ++uses[name]; use > 1) name += fmt::format(" ({})", use);
      pugi::xml_node test = suite.append_child("testcase");
      set(test, "classname", class_name(info, row.info));
      set(test, "name", name);
      describe(test, info, *cell);
      add_tests(suite, class_name(info, row.info), name, *cell);
    }
    for (const auto& [name, value] : totals.attributes()) set(suite, name, value);
    if (!info.started.empty()) set(suite, "timestamp", info.started.substr(0, info.started.find('Z')));
    suite.print(out, "  ", pugi::format_default, pugi::encoding_utf8, 1);
  }
  out << "</testsuites>\n";
  return std::move(out).str();
}

}  // namespace matrix
