#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "cli/report_flags.hpp"
#include "session/stored.hpp"

namespace matrix {
namespace {

struct Arguments : Flags<Directories> {
  std::string run;
  ReportFlags report;
};

int execute(const Arguments& arguments) {
  const SavedRun saved = load_named(arguments.state, arguments.run);
  const ReportFlags& report = arguments.report;
  emit(report.render(saved.run, report.chosen(arguments.json), saved.lock ? &*saved.lock : nullptr),
       report.output);
  return 0;
}

}  // namespace

Subcommand report_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"report", "Print a stored run", "matrix report --format html -o grid.html",
          arguments->options({
              {"run", &arguments->run, "RUN",
               "A run's number, a state folder, or the JSON of `run` or `check` (default: the latest run)"},
              arguments->report.format_option(),
              arguments->report.output_option(),
              verbose_option(&arguments->report.verbose),
          }),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
