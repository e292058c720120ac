#include "commands/check/check.hpp"

#include <unistd.h>

#include <memory>

#include "cli/fail_on_flag.hpp"
#include "cli/flags.hpp"
#include "cli/import_flags.hpp"
#include "cli/machine_flags.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/report_flags.hpp"
#include "model/json.hpp"

namespace matrix {
namespace {

struct Arguments : Flags<CheckOptions> {
  ReportFlags report;
};

Run masked(Run run, const Secrets& secrets) {
  run.info = from_json_text<RunInfo>(mask_json(secrets, to_json_text(run.info)));
  for (Cell& cell : run.cells) cell = from_json_text<Cell>(mask_json(secrets, to_json_text(cell)));
  return run;
}

int execute(Arguments& arguments) {
  if (arguments.extensions.empty() && arguments.set_files.empty())
    arguments.extensions = take_trailing_arguments(arguments.machine_words);
  const std::string format = arguments.report.chosen(arguments.json);
  Progress progress;
  std::optional<Run> shown;
  if (format == "text" && arguments.report.output.empty() && terminal_width(STDOUT_FILENO) > 0) {
    arguments.show_verdict = [&](const Unmasked<Run>& verdict) {
      progress.stop();
      emit(arguments.report.render(shown.emplace(masked(verdict.result, verdict.secrets)), format));
    };
  }
  const CheckAnswer answer = check_extensions(arguments, progress.listener());
  const auto& [run, secrets] = answer.verdicts;
  progress.stop();
  emit(shown ? fixes_report(*shown, masked(run, secrets), output_terminal())
             : arguments.report.render(masked(run, secrets), format),
       arguments.report.output);
  return answer.status;
}

}  // namespace

Subcommand check_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"check",
          "Say whether packages link and import with torch builds, without installing or running them",
          "matrix check torchvision==0.18.1 --torch 2.3.1 2.4.1",
          arguments->options(with_machine_options(
              {
                  {"extensions", &arguments->extensions, "EXT",
                   "Wheels, libraries, folders or requirements; or one matrix file"},
                  repeatable("-r,--requirements", &arguments->set_files, "PATH",
                             "Check a whole set: requirements, a project, a lock, a listing, an environment "
                             "or an image"),
                  repeatable("--extra", &arguments->extras, "NAME",
                             "Include this extra or group of the project or the lock"),
                  {"--torch", &arguments->torches, "T",
                   "Versions, ranges, wheels, folders, conda:SPEC, test:VERSION or nightly:latest; or all "
                   "for every known release"},
                  {"--python", &arguments->python, "X.Y",
                   "The Python to resolve for (default: that of the wheels, or of python3)"},
                  import_option(arguments->imports),
                  code_option(arguments->imports),
                  fail_on_option(&arguments->fail_on),
                  {"--baseline", &arguments->baseline, "FILE",
                   "Fail only on what is new since this JSON of an earlier check, whatever versions moved"},
                  arguments->only_option(),
                  arguments->report.format_option(),
                  arguments->report.output_option(),
                  verbose_option(&arguments->report.verbose),
              },
              arguments->machine_words)),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
