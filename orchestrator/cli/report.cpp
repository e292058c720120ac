#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "commands/stored.hpp"

namespace matrix {
namespace {

struct Arguments : Flags<Places> {
  std::string run;
  std::string format;
  std::string output;
};

std::string format_of(const Arguments& arguments) {
  if (arguments.json) return "json";
  if (!arguments.format.empty()) return arguments.format;
  const StringMap by_suffix{{".html", "html"}, {".json", "json"}, {".xml", "junit"}, {".md", "markdown"}};
  return lookup(by_suffix, fs::path(arguments.output).extension(), "text");
}

std::string render(const SavedRun& saved, const std::string& format, const Terminal& terminal) {
  const Run& run = saved.run;
  if (format == "html") return html_report(run);
  if (format == "json") return json_report(run, saved.lock ? &*saved.lock : nullptr);
  if (format == "junit") return junit_report(run);
  if (format == "markdown") return markdown_report(run);
  return text_report(run, terminal);
}

int execute(const Arguments& arguments) {
  const SavedRun saved = load_named(arguments.state, arguments.run);
  emit(render(saved, format_of(arguments), arguments.output.empty() ? output_terminal() : Terminal()),
       arguments.output);
  return 0;
}

}  // namespace

Subcommand report_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"report", "Print a stored run", "matrix report --format html -o grid.html",
          arguments->options({
              {"run", &arguments->run, "RUN",
               "A run's number, a state folder, or the JSON of `run` or `check` (the latest run)"},
              one_of("--format", &arguments->format, {"text", "html", "json", "junit", "markdown"},
                     "The report's format (text, or as the suffix of -o says)"),
              {"-o,--output", &arguments->output, "PATH", "Write to this file"},
          }),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
