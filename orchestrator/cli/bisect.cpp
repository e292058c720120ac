#include "commands/bisect/bisect.hpp"

#include <memory>

#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "history/bisection.hpp"
#include "model/json.hpp"
#include "reports/history.hpp"

namespace matrix {
namespace {

using Arguments = Flags<BisectOptions>;

int execute(const Arguments& arguments) {
  const auto [result, secrets] = bisect_matrix(arguments, Progress().listener());
  emit(arguments.json ? mask_json(secrets, to_json_text(result)) + "\n"
                      : secrets.mask(bisection_report(result, output_terminal())));
  return exit_status(result);
}

}  // namespace

Subcommand bisect_command() {
  auto arguments = std::make_shared<Arguments>();

  return {"bisect", "Find the first nightly, release or commit at which an extension breaks",
          "matrix bisect matrix.yaml --extension torchtext==0.18.0 --good 2.3.1 --bad 2.6.0",
          arguments->options({
              {"file", &arguments->file, "FILE", "The matrix file", true},
              {"--extension", &arguments->extension, "ROW",
               "The row to follow, or a pattern that matches one row", true},
              {"--good", &arguments->good, "A",
               "Where it works: a date, version or column; with --torch, a commit", true},
              {"--bad", &arguments->bad, "B", "Where it fails, given like --good", true},
              {"--torch", &arguments->torch, "COLUMN",
               "Search the extension's commits on this torch; night-before uses each commit's nightly"},
              {"--python", &arguments->python, "X.Y",
               "Which of the matrix's Pythons to use (default: the first)"},
              one_of("--cause", &arguments->cause, cause_names(),
                     "The cause to follow (default: the cause at --bad)"),
              {"--test", &arguments->test, "PATTERN",
               "The tests to follow (default: those that fail only at --bad)"},
              {"-j,--jobs", &arguments->jobs, "N", "Cores for each build (default: all)"},
              {"--fresh", &arguments->fresh, "", "Probe again, even where the verdict is cached"},
              {"--refresh", &arguments->refresh, "",
               "Ask the index again, ignoring answers cached in the last ten minutes"},
          }),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
