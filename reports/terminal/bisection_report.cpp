#include <fmt/format.h>

#include <algorithm>

#include "reports/history.hpp"
#include "reports/terminal/screen.hpp"

namespace matrix {
namespace {

void write_trial(Screen& screen, const Trial& trial) {
  const Cell& cell = trial.cell;
  std::string outcome(to_string(cell.state));
  if (cell.cause && cell.state == State::fail) outcome += ", " + to_string(cell.cause->id);
  if (trial.checked) outcome += ", by the static check";
  if (trial.judgement == BisectOutcome::skip && !cell.detail.empty()) outcome += ": " + cell.detail;
  const TextStyle side = trial.judgement == BisectOutcome::good ? TextStyle::green : TextStyle::red;
  screen.paragraph(2, {fmt::format("{} ({})", trial.name, outcome)},
                   {fmt::format("{:<6}", to_string(trial.judgement)),
                    trial.judgement == BisectOutcome::skip ? TextStyle::yellow : side});
}

}  // namespace

std::string bisection_report(const Bisection& bisection, const Terminal& terminal) {
  Screen steps(terminal);
  steps.paragraph(
      0, {fmt::format("Tried {} of {}:", bisection.tried.size(), bisection.candidates), TextStyle::bold});
  for (const Trial& trial : bisection.tried) write_trial(steps, trial);
  std::string text = steps.take() + "\n";

  Screen answer(terminal);
  if (!bisection.last_good || !bisection.first_bad) {
    answer.paragraph(0, {bisection.problem, TextStyle::bold});
    for (const Trial& end : bisection.tried) {
      if (end.cell.state != State::pass && !end.cell.log.empty()) answer.path(0, "Log: ", end.cell.log);
    }
    return text + answer.take();
  }
  const Trial& good = *std::ranges::find(bisection.tried, *bisection.last_good, &Trial::name);
  const Trial& bad = *std::ranges::find(bisection.tried, *bisection.first_bad, &Trial::name);
  const auto other = std::ranges::find(bad.cell.also, bisection.followed, &Cause::id);
  if (other != bad.cell.also.end()) {
    text += cause_report(*other, terminal) + "\n";
  } else if (bad.cell.cause) {
    text += cause_report(*bad.cell.cause, terminal) + "\n";
  }
  if (bisection.first_failing && bisection.first_failing != bisection.first_bad) {
    const Trial& first = *std::ranges::find(bisection.tried, *bisection.first_failing, &Trial::name);
    answer.paragraph(
        0,
        {fmt::format("{} ({})", trim(first.name + " " + first.subject), to_string(first.cell.cause_id())),
         TextStyle::bold},
        {"First failing: "});
  }
  answer.paragraph(0, {join(bisection.tests, ", ").substr(0, 400)}, {"Followed:  "});
  answer.paragraph(0, {trim(good.name + " " + good.subject), TextStyle::bold}, {"Last good: "});
  answer.paragraph(0, {trim(bad.name + " " + bad.subject), TextStyle::bold}, {"First bad: "});
  if (!bisection.undecided.empty()) {
    answer.paragraph(0, {fmt::format("The break may also lie in what could not tell: {}.",
                                     join(bisection.undecided, ", ")),
                         TextStyle::yellow});
  }
  if (!bad.cell.log.empty()) answer.path(0, "Log:       ", bad.cell.log);
  if (!bisection.torch_range.empty()) {
    answer.path(
        0, "In torch:  ",
        "https://github.com/pytorch/pytorch/compare/" + replace_all(bisection.torch_range, "..", "..."));
  }
  return text + answer.take();
}

}  // namespace matrix
