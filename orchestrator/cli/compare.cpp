#include "commands/compare/compare.hpp"

#include <memory>

#include "cli/fail_on_flag.hpp"
#include "cli/flags.hpp"
#include "cli/import_flags.hpp"
#include "cli/machine_flags.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/report_flags.hpp"
#include "model/json.hpp"
#include "reports/comparison/reports.hpp"

namespace matrix {
namespace {

struct Arguments : Flags<WheelOptions> {
  ReportFlags report;
};

int execute(Arguments& arguments) {
  append(arguments.torches, take_trailing_arguments(arguments.machine_words));
  const ReportFlags& report = arguments.report;
  const std::string format = report.chosen(arguments.json);
  if (format == "junit") throw BadInput("compare writes text, html, json or markdown, and no JUnit");
  Progress progress;
  auto [comparison, secrets] = compare_torches(arguments, progress.listener());
  progress.stop();
  const std::string plain = to_json_text(comparison, JsonLayout::indented);
  const std::string document = mask_json(secrets, plain);
  if (document != plain) comparison = from_json_text<TorchComparison>(document);
  const Terminal terminal =
      report.output.empty() ? output_terminal(report.verbose) : Terminal{.brief = !report.verbose};
  emit(format == "json"       ? document + "\n"
       : format == "html"     ? comparison_page(comparison)
       : format == "markdown" ? comparison_markdown(comparison)
                              : comparison_report(comparison, terminal),
       report.output);
  if (comparison.breaks_something()) return 1;
  return comparison.not_judged.empty() ? 0 : 3;
}

}  // namespace

Subcommand compare_command() {
  auto arguments = std::make_shared<Arguments>();
  Option format = arguments->report.format_option();
  std::erase(format.choices, "junit");
  return {"compare", "Say how builds of torch differ for an extension, and which packages that breaks",
          "matrix compare 2.10.0 2.16.0 --with ecosystem",
          arguments->options(with_machine_options(
              {
                  {"torches", &arguments->torches, "TORCH",
                   "The first build, then those to compare with it, each as for `check --torch`"},
                  {"--with", &arguments->extensions, "EXT",
                   "Packages to judge on each build: requirements, wheels, a matrix file, or ecosystem"},
                  repeatable("-r,--requirements", &arguments->set_files, "PATH",
                             "Judge a whole set on each build, as `check -r` reads it"),
                  repeatable("--extra", &arguments->extras, "NAME",
                             "Include this extra or group of the project or the lock"),
                  {"--python", &arguments->python, "X.Y",
                   "The Python to resolve for (default: one that the builds have wheels for)"},
                  import_option(arguments->imports),
                  code_option(arguments->imports),
                  fail_on_option(&arguments->fail_on),
                  format,
                  arguments->report.output_option(),
                  verbose_option(&arguments->report.verbose),
              },
              arguments->machine_words)),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
