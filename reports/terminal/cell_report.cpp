#include <fmt/format.h>

#include <algorithm>

#include "reports/coverage.hpp"
#include "reports/terminal/breaks_report.hpp"
#include "reports/terminal/screen.hpp"
#include "reports/words.hpp"

namespace matrix {
namespace {

void write_heading(Screen& screen, const std::string& title) {
  screen.gap();
  screen.paragraph(0, {title, TextStyle::bold});
}

void write_probes(Screen& screen, const Cell& cell) {
  if (!cell.probes.empty()) write_heading(screen, "Probes");
  for (const ProbeResult& probe : cell.probes) {
    Strings notes{std::string(to_string(probe.state))};
    if (probe.gpu) notes.emplace_back("needs a GPU");
    if (probe.state == State::pass && !probe.tests.empty()) notes.push_back(probe.actual);
    if (probe.seconds > 0) notes.push_back(duration_text(probe.seconds));
    screen.line(2, {{fmt::format("{} {}", shape(probe.state), probe.name), style_of(probe.state)},
                    {"  " + join(notes, ", "), TextStyle::faint}});
    if (probe.state == State::pass) continue;
    if (!contains(probe.actual, probe.detail)) screen.paragraph(4, {probe.detail});
    if (probe.state == State::not_run && !probe.detail.empty()) continue;
    screen.paragraph(4, {probe.expected}, {"expected: ", TextStyle::faint});
    screen.paragraph(4, {probe.actual}, {"actual:   ", TextStyle::faint});
  }
}

void write_origin(Screen& screen, const RunInfo& run, const Cell& cell) {
  const auto fact = [&](std::string_view label, const std::string& value) {
    screen.paragraph(2, {value}, {fmt::format("{:<14}", label), TextStyle::faint});
  };
  write_heading(screen, "What was tested");
  fact("extension", cell.extension);
  if (const auto row = std::ranges::find(run.rows, cell.extension, &RowInfo::name); row != run.rows.end()) {
    fact("commit", row->commit + (row->uncommitted ? ", with uncommitted changes" : ""));
    fact("built against", row->built_with);
    fact("toolchain", row->toolchain);
    fact("compiler", row->compiler);
  }
  fact("SHA-256", cell.binary);
  if (cell.gpu) fact("GPU code", join(coverage_facts(*cell.gpu, run.machine.gpus), "; "));
  fact("torch", cell.torch);
  if (cell.torch_gpu) fact("torch GPUs", join(coverage_facts(*cell.torch_gpu, run.machine.gpus), "; "));
  if (const auto column = std::ranges::find(run.columns, cell.torch, &ColumnInfo::name);
      column != run.columns.end()) {
    fact("torch commit", column->commit);
  }
  fact("Python", cell.python);
  fact("machine", run.machine.text());
  if (run.id != 0) fact("run", trim(fmt::format("{}  {}", run.id, time_text(run.started))));
}

void write_history(Screen& screen, const Cell& cell) {
  if (!cell.history.empty()) write_heading(screen, "History");
  for (const PastState& past : cell.history) {
    screen.line(2, {{fmt::format("run {}, {}", past.run, time_text(past.started)), TextStyle::faint},
                    {fmt::format("  {} {}", shape(past.state), to_string(past.state)), style_of(past.state)},
                    {" " + to_string(past.cause)}});
  }
}

}  // namespace

std::string cause_report(const Cause& cause, const Terminal& terminal) {
  Screen screen(terminal);
  screen.cause({to_string(cause.id), TextStyle::bold}, cause);
  return screen.take();
}

std::string cell_report(const RunInfo& run, const Cell& cell, const Terminal& terminal) {
  Screen screen(terminal);
  screen.paragraph(0, {cell.id, TextStyle::bold});
  Strings notes;
  for (const Mark& mark : all_marks()) {
    if (mark.applies(cell)) notes.emplace_back(mark.id);
  }
  if (cell.seconds > 0) notes.push_back(duration_text(cell.seconds));
  screen.line(0, {{fmt::format("{} {}", shape(cell.state), to_string(cell.state)), style_of(cell.state)},
                  {"  " + join(notes, ", "), TextStyle::faint}});
  screen.paragraph(2, {cell.detail.empty() ? std::string(state_meaning(cell.state)) : cell.detail});
  const bool fails_otherwise = cell.unexpected && is_failure(cell.state);
  screen.paragraph(
      2, {cell.reason},
      {fails_otherwise ? "expected to fail in another way: " : "expected to fail: ", TextStyle::faint});
  write_labelled(screen, dated_facts(cell));

  if (cell.cause) screen.cause({"Cause: " + to_string(cell.cause->id), TextStyle::bold_red}, *cell.cause);
  for (const Cause& cause : cell.also) screen.cause({"Also: " + to_string(cause.id), TextStyle::red}, cause);
  for (const Cause& warning : cell.warnings)
    screen.cause({"Warning: " + to_string(warning.id), TextStyle::yellow}, warning);
  write_probes(screen, cell);
  write_origin(screen, run, cell);
  write_history(screen, cell);

  if (!cell.excerpt.empty() || !cell.log.empty()) write_heading(screen, "Log");
  screen.paragraph(2, {cell.excerpt, TextStyle::faint});
  screen.path(2, "", cell.log);
  if (!cell.bisect.empty()) write_heading(screen, "To find where it began");
  for (const std::string& command : cell.bisect) screen.whole(2, command);
  if (run.id != 0 && !run.file.empty() && cell.state != State::excluded) {
    write_heading(screen, "To run it again, and to enter its environment");
    screen.command(2, reproduce_command(run, cell));
    screen.command(2, cell_command("shell", cell) + " " + run_options(run));
  }
  return screen.take();
}

}  // namespace matrix
