#include <fmt/format.h>

#include "cli/output.hpp"
#include "cli/places.hpp"
#include "cli/stored.hpp"
#include "reports/history.hpp"

namespace matrix {
namespace {

struct Arguments : Places {
  std::string before;
  std::string after = "latest";
  std::string format;
};

int execute(const Arguments& arguments) {
  const Run run = load_named(arguments.state, arguments.after).run;
  Comparison comparison(run);
  if (arguments.before.empty()) {
    look_back(Store(arguments.state, Store::Open::existing), run.info, comparison);
    if (!comparison.has_past())
      throw BadInput(fmt::format("no finished run of {} comes before run {}", run.info.name, run.info.id));
  } else {
    comparison.look_back(as_past(load_named(arguments.state, arguments.before).run));
  }
  const Diff diff = comparison.diff();
  if (arguments.json || arguments.format == "json") {
    emit(diff_document(diff));
  } else {
    emit(arguments.format == "markdown" ? diff_markdown(diff) : diff_report(diff, output_terminal()));
  }
  return comparison.exit_status();
}

}  // namespace

Subcommand diff_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"diff", "Show what changed between two runs, by cause", "matrix diff 41 42",
          arguments->options({
              {"before", &arguments->before, "A", "A run's number, state folder or JSON (the run before B)"},
              {"after", &arguments->after, "B", "Likewise (the latest)"},
              {"--format", &arguments->format, "", "(text)", false, {"text", "markdown", "json"}},
          }),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
