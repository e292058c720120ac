#include <fmt/format.h>

#include "cli/output.hpp"
#include "cli/session.hpp"
#include "commands/bisect/trials.hpp"
#include "model/json.hpp"
#include "reports/terminal/bisection_report.hpp"
#include "services/host/capacity.hpp"
#include "spec/matrix_file.hpp"

namespace matrix {
namespace {

struct Arguments : Places {
  std::string file;
  BisectOptions question;
  std::string cause;
  int jobs = 0;
  bool fresh = false;
};

int execute(const Arguments& arguments) {
  Session session(read_matrix(arguments.file), arguments);
  Workshop& workshop = session.workshop;
  Progress& progress = session.progress;
  const Route route =
      find_route(session.matrix, arguments.question, {workshop.resolver, workshop.pythons, workshop.mirrors},
                 progress.listener());
  for (const std::string& note : route.notes) progress.say("note: " + note);
  progress.say(fmt::format("bisecting {} builds, from {} to {}", route.stops.size(), route.stops.front().name,
                           route.stops.back().name));

  Trials trials(workshop, session.matrix, route,
                {.capacity = machine_capacity(arguments.jobs), .fresh = arguments.fresh},
                fs::absolute(arguments.state) / "logs/bisect", progress.listener());
  const Bisection result = bisect(trials.line(), arguments.cause, [&](const Trial& trial) {
    progress.say(
        fmt::format("{} {}{}", to_string(trial.judgement), trial.name, trial.checked ? " (checked)" : ""));
  });
  progress.stop();
  const Secrets& secrets = session.tools.runner.secrets();
  emit(arguments.json ? mask_json(secrets, to_json_text(result)) + "\n"
                      : secrets.mask(bisection_report(result, output_terminal())));
  return exit_status(result);
}

}  // namespace

Subcommand bisect_command() {
  auto arguments = std::make_shared<Arguments>();
  BisectOptions& question = arguments->question;
  return {"bisect", "Find the first nightly, release or commit at which an extension breaks",
          "matrix bisect matrix.yaml --extension torchtext==0.18.0 --good 2.3.1 --bad 2.6.0",
          arguments->options({
              {"file", &arguments->file, "FILE", "The matrix file", true},
              {"--extension", &question.extension, "ROW", "The row, or a pattern that matches one", true},
              {"--good", &question.good, "A", "A date, a version or a column; with --torch, a commit", true},
              {"--bad", &question.bad, "B", "Likewise", true},
              {"--torch", &question.torch, "COLUMN",
               "Search the extension's commits on this column, or each on its own night-before"},
              {"--python", &question.python, "X.Y", "Which of the matrix's Pythons (the first)"},
              {"--cause", &arguments->cause, "", "The cause to follow (that of the bad end)", false,
               Strings(cause_ids.begin(), cause_ids.end())},
              {"-j,--jobs", &arguments->jobs, "N", "Cores for a build (all)"},
              {"--fresh", &arguments->fresh, "", "Probe again, even where the verdict is cached"},
          }),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
