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

  return {
      "bisect", "Find the first nightly, release or commit at which an extension breaks",
      "matrix bisect matrix.yaml --extension torchtext==0.18.0 --good 2.3.1 --bad 2.6.0",
      arguments->options({
          {"file", &arguments->file, "FILE", "The matrix file", true},
          {"--extension", &arguments->extension, "ROW", "The row, or a pattern that matches one", true},
          {"--good", &arguments->good, "A", "A date, a version or a column; with --torch, a commit", true},
          {"--bad", &arguments->bad, "B", "Likewise", true},
          {"--torch", &arguments->torch, "COLUMN",
           "Search the extension's commits on this column, or each on its own night-before"},
          {"--python", &arguments->python, "X.Y", "Which of the matrix's Pythons (the first)"},
          one_of("--cause", &arguments->cause, cause_names(), "The cause to follow (that of the bad end)"),
          {"--test", &arguments->test, "PATTERN",
           "The tests to follow (those that fail only at the bad end)"},
          {"-j,--jobs", &arguments->jobs, "N", "Cores for a build (all)"},
          {"--fresh", &arguments->fresh, "", "Probe again, even where the verdict is cached"},
          {"--refresh", &arguments->refresh, "",
           "Ask the index again, even what it answered in the last ten minutes"},
      }),
      [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
