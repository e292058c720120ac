#include "reports/words.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace matrix {
namespace {

struct StateWords {
  std::string_view shape;
  std::string_view meaning;
};

const std::map<State, StateWords> state_words{
    {State::pass, {"✓", "It was installed and run, and its probes passed."}},
    {State::links, {"≈", "Checked statically: its symbols resolve. It was not run, and may still fail."}},
    {State::fail, {"✗", "It does not work with this torch."}},
    {State::build_failed, {"■", "Its source did not build."}},
    {State::unknown, {"?", "Checked statically: the binaries do not tell."}},
    {State::unavailable, {"○", "No verdict: something is not published, not reachable or not installed."}},
    {State::error, {"△", "No verdict: the trouble is ours, not the extension's."}},
    {State::not_run, {"·", "No verdict: it was not run."}},
    {State::excluded, {"–", "Left out of the matrix."}}};

bool ran_on_gpu(const Cell& cell) {
  return std::ranges::any_of(
      cell.probes, [](const ProbeResult& probe) { return probe.gpu && probe.state == State::pass; });
}

/// The id is always quoted, since the reader may swap it for another id that needs the quotes.
std::string quoted_id(const Cell& cell) {
  const std::string word = shell_quote(cell.id);
  return word == cell.id ? fmt::format("'{}'", word) : word;
}

std::string state_option(const RunInfo& run) {
  return run.state_folder.empty() ? "" : " --state " + shell_quote(run.state_folder);
}

}  // namespace

std::string_view shape(State state) { return state_words.at(state).shape; }

std::string_view state_meaning(State state) { return state_words.at(state).meaning; }

CauseId counted_cause(const Cell& cell) {
  return cell.cause_id().value_or(cell.state == State::build_failed ? CauseId::build : CauseId::unknown);
}

std::string cause_word(CauseId cause) { return cause == CauseId::unknown ? "unexplained" : to_string(cause); }

const std::string& failure_text(const Cell& cell) {
  if (!cell.cause) return cell.detail;
  const bool explained = cell.state == State::fail && cell.cause->id != CauseId::unknown;
  return (explained && !cell.cause->summary.empty()) || cell.detail.empty() ? cell.cause->summary
                                                                            : cell.detail;
}

std::string other_cells(const std::vector<const Cell*>& cells) {
  return cells.size() > 1 ? "and " + counted(cells.size() - 1, "more cell") : "";
}

std::string cell_word(const Cell& cell) {
  return cell.state == State::fail ? to_string(counted_cause(cell)) : std::string(to_string(cell.state));
}

const std::vector<Mark>& all_marks() {
  static const std::vector<Mark> marks{
      {"unexpected", "!", "Not what the matrix file expects.",
       [](const Cell& cell) { return cell.unexpected; }},
      {"regressed", "↓", "It worked in the run before.",
       [](const Cell& cell) { return cell.change == "regressed"; }},
      {"fixed", "↑", "It failed in the run before.", [](const Cell& cell) { return cell.change == "fixed"; }},
      {"cause-changed", "→", "It failed for another cause in the run before.",
       [](const Cell& cell) { return cell.change == "cause-changed"; }},
      {"fewer-tests", "-", "Tests that passed in the run before were not run.",
       [](const Cell& cell) { return cell.change == "fewer-tests"; }},
      {"new", "+", "It was not in the run before.", [](const Cell& cell) { return cell.change == "new"; }},
      {"flaky", "f", "Its tries disagreed.", [](const Cell& cell) { return cell.flaky; }},
      {"warning", "w", "It has a warning.", [](const Cell& cell) { return !cell.warnings.empty(); }},
      {"partial", "p", "Probes or tests that need a GPU were not run.",
       [](const Cell& cell) { return cell.partial; }},
      {"gpu", "g", "A probe passed on a GPU.", ran_on_gpu},
      {"expected", "e", "It fails as the matrix file expects.",
       [](const Cell& cell) { return cell.expected; }},
      {"cached", "c", "The verdict is that of an earlier run with the same inputs.",
       [](const Cell& cell) { return cell.cached; }}};
  return marks;
}

std::string cell_command(std::string_view verb, const Cell& cell) {
  return fmt::format("matrix {} {}", verb, quoted_id(cell));
}

std::string lock_options(const RunInfo& run) {
  if (!run.json_file.empty()) return "--lock " + shell_quote(run.json_file);
  return fmt::format("--lock {}{}", run.id, state_option(run));
}

std::string run_options(const RunInfo& run) { return fmt::format("--run {}{}", run.id, state_option(run)); }

std::string reproduce_command(const RunInfo& run, const Cell& cell) {
  if (run.file.empty()) return "";
  return fmt::format("{} {}", cell_command(fmt::format("run {} --only", shell_quote(run.file)), cell),
                     lock_options(run));
}

std::string time_text(std::string_view iso_time) {
  if (iso_time.size() < 16 || iso_time[10] != 'T') return std::string(iso_time);
  return fmt::format("{} {} UTC", iso_time.substr(0, 10), iso_time.substr(11, 5));
}

}  // namespace matrix
