#include "commands/check/check.hpp"

#include <fmt/format.h>

#include "cli/output.hpp"
#include "cli/session.hpp"
#include "diagnose/diagnose.hpp"
#include "history/expectations.hpp"
#include "model/json.hpp"
#include "reports/printable.hpp"
#include "services/host/capacity.hpp"
#include "spec/matrix_file.hpp"

namespace matrix {
namespace {

struct Arguments : Places {
  Strings extensions;
  Strings torches;
  std::string python;
  Strings only;
};

/// What follows the grid and its causes.
std::string closing_text(const RunInfo& info) {
  std::string text;
  for (const RowInfo& row : info.rows) {
    if (row.needs.empty()) continue;
    text += fmt::format("\n{} needs:\n", row.name);
    for (const auto& [what, value] : row.needs) text += fmt::format("  {:<12}{}\n", what, value);
  }
  return printable(fmt::format("{}\nNot checked:\n  {}\n", text, join(info.not_checked, "\n  ")));
}

Pairing pair_up(Session& session, const Arguments& arguments) {
  const Finders finders{session.tools, session.workshop.resolver, session.workshop.pythons};
  if (!arguments.torches.empty()) {
    return pair_arguments(finders, session.new_run({}), arguments.extensions, arguments.torches,
                          arguments.python);
  }
  const Grid grid = session.lay_out(arguments.only);
  Run run = session.new_run(grid);
  const ScratchFolder logs;
  Supplies(session.workshop, session.matrix, grid, logs.path()).describe(run.info);
  return pair_grid(finders, std::move(run), grid);
}

int execute(const Arguments& arguments) {
  const std::string& first = arguments.extensions.front();
  const bool is_matrix =
      arguments.extensions.size() == 1 &&
      (matches_any({"*.yaml", "*.yml"}, first) || (arguments.torches.empty() && is_shipped_matrix(first)));
  if (is_matrix && !(arguments.torches.empty() && arguments.python.empty())) {
    throw BadInput("a matrix file names its own torches and Pythons; leave out --torch and --python");
  }
  if (!is_matrix && arguments.torches.empty()) throw BadInput("name the torch to check against with --torch");
  if (!is_matrix && !arguments.only.empty()) throw BadInput("--only is for a matrix file");
  const auto started = std::chrono::steady_clock::now();
  Session session(is_matrix ? read_matrix(first) : MatrixFile{.name = "check"}, arguments);
  Pairing pairing = pair_up(session, arguments);
  check_pairs(session.tools, pairing, machine_capacity(0).cores,
              [&](const std::string& line) { session.progress.say(line); });
  session.progress.stop();

  Run& run = pairing.run;
  for (Cell& cell : run.cells) apply_expectations(session.matrix.expect, cell);
  relate(run);
  run.info.finished = time_now();
  run.info.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  const Secrets& secrets = session.tools.runner.secrets();
  emit(arguments.json ? mask_json(secrets, json_report(run))
                      : secrets.mask(text_report(run, output_terminal()) + closing_text(run.info)));
  return exit_status(run.cells);
}

}  // namespace

Subcommand check_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"check", "Say whether extensions link with torch builds, with nothing installed or run",
          "matrix check torchvision==0.18.1 --torch 2.3.1 2.4.1",
          arguments->options({
              {"extensions", &arguments->extensions, "EXT",
               "Wheels, libraries, folders or requirements; or one matrix file", true},
              {"--torch", &arguments->torches, "T", "Versions, wheels, libraries, folders or requirements"},
              {"--python", &arguments->python, "X.Y",
               "What to resolve requirements for (the wheels' Python, or python3's)"},
              only_option(arguments->only),
          }),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
