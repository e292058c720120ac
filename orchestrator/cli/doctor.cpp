// `doctor` and `explain`, which both answer with findings.

#include "commands/doctor/doctor.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <memory>

#include "cli/fail_on_flag.hpp"
#include "cli/flags.hpp"
#include "cli/import_flags.hpp"
#include "cli/machine_flags.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "commands/doctor/error_text.hpp"
#include "model/json.hpp"
#include "system/files/text_file.hpp"

namespace matrix {
namespace {

struct Arguments : Flags<DoctorOptions> {
  std::string error;
  bool verbose = false;
};

void emit_findings(const Findings& findings, const Secrets& secrets, const Arguments& arguments,
                   std::string (&report)(const Findings&, const Terminal&)) {
  const std::string document = mask_json(secrets, to_json_text(findings, JsonLayout::indented));
  // Masked before its lines are wrapped.
  emit(arguments.json ? document + "\n"
                      : report(from_json_text<Findings>(document), output_terminal(arguments.verbose)));
}

int doctor(Arguments& arguments) {
  if (Strings& gpus = arguments.machine_words.gpus; arguments.python.empty()) {
    const Strings trailing = take_trailing_arguments(arguments.machine_words);
    if (!trailing.empty()) arguments.python = trailing.back();
    if (!trailing.empty()) gpus.insert(gpus.end(), trailing.begin(), trailing.end() - 1);
  }
  Progress progress;
  bool shown = false;
  if (!arguments.json && terminal_width(STDOUT_FILENO) > 0) {
    arguments.show_verdict = [&](const Unmasked<Findings>& verdict) {
      progress.stop();
      emit_findings(verdict.result, verdict.secrets, arguments, doctor_report);
      shown = true;
    };
  }
  const auto [found, secrets] = examine_environment(arguments, progress.listener());
  progress.stop();
  emit_findings(found, secrets, arguments, shown ? plan_report : doctor_report);
  if (!found.findings.empty()) return 1;
  return found.not_judged.empty() ? 0 : 3;
}

std::string read_error_text(int descriptor) {
  ErrorText error;
  read_text_in_pieces(descriptor, [&](std::string piece) { error.add(std::move(piece)); });
  return error.text();
}

int explain(Arguments& arguments) {
  if (std::error_code no_name; fs::exists(arguments.error, no_name)) {
    arguments.error_text = read_error_text(Descriptor(arguments.error, O_RDONLY).get());
  } else if (contains(arguments.error, " ")) {
    arguments.error_text = arguments.error;
  } else if (!arguments.error.empty() && arguments.error != "-") {
    throw BadInput("there is no file " + arguments.error);
  } else {
    if (isatty(STDIN_FILENO) != 0) tell("Paste the error, then press Ctrl-D.");
    arguments.error_text = read_error_text(STDIN_FILENO);
  }
  const auto [found, secrets] = explain_error_text(arguments, Progress().listener());
  emit_findings(found, secrets, arguments, explanation_report);
  return found.findings.front().id == CauseId::unknown ? 0 : 1;
}

}  // namespace

Subcommand doctor_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"doctor", "Say what is broken in an existing environment, and how to fix it",
          "matrix doctor ~/envs/train",
          arguments->options(with_machine_options(
              {
                  {"python", &arguments->python, "PYTHON",
                   "An interpreter or an environment (default: the python on PATH)"},
                  repeatable("--library", &arguments->libraries, "PATH",
                             "Also examine and load this file from outside the environment"),
                  import_option(arguments->imports),
                  code_option(arguments->imports),
                  fail_on_option(&arguments->fail_on),
                  verbose_option(&arguments->verbose),
              },
              arguments->machine_words)),
          [arguments] { return doctor(*arguments); }};
}

Subcommand explain_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"explain", "Say what an error message means, and what it cannot tell",
          "python train.py 2>&1 | matrix explain --python python",
          arguments->options({{"error", &arguments->error, "FILE",
                               "A file with the error, or the error in quotes (default: standard input)"},
                              {"--python", &arguments->python, "PYTHON",
                               "An interpreter or environment to examine for the exact cause"},
                              verbose_option(&arguments->verbose)}),
          [arguments] { return explain(*arguments); }};
}

}  // namespace matrix
