
#include <memory>

#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "reports/history.hpp"
#include "session/stored.hpp"

namespace matrix {
namespace {

struct Arguments : Flags<Directories> {
  std::string before;
  std::string after = "latest";
  std::string format;
};

int execute(const Arguments& arguments) {
  const auto [diff, status] = compare_runs(arguments.state, arguments.before, arguments.after);
  if (arguments.json || arguments.format == "json") {
    emit(diff_document(diff));
  } else {
    emit(arguments.format == "markdown" ? diff_markdown(diff) : diff_report(diff, output_terminal()));
  }
  return status;
}

}  // namespace

Subcommand diff_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"diff", "Show what changed between two runs, by cause", "matrix diff 41 42",
          arguments->options({
              {"before", &arguments->before, "A",
               "A run's number, state folder or JSON file (default: the run before B)"},
              {"after", &arguments->after, "B", "The later run, given like A (default: the latest)"},
              one_of("--format", &arguments->format, {"text", "markdown", "json"},
                     "The output format (default: text)"),
          }),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
