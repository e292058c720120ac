#include "commands/check/check.hpp"

#include <fmt/format.h>

#include <memory>

#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "history/expectations.hpp"
#include "model/json.hpp"
#include "reports/printable.hpp"

namespace matrix {
namespace {

using Arguments = Flags<CheckOptions>;

/// What follows the grid and its causes.
std::string closing_text(const RunInfo& info) {
  std::string text;
  for (const RowInfo& row : info.rows) {
    if (row.needs.empty()) continue;
    text += fmt::format("\n{} needs:\n", row.name);
    for (const auto& [what, value] : row.needs) text += fmt::format("  {:<13}{}\n", what, value);
  }
  return printable(fmt::format("{}\nNot checked:\n  {}\n", text, join(info.not_checked, "\n  ")));
}

int execute(const Arguments& arguments) {
  const auto [run, secrets] = check_extensions(arguments, Progress().listener());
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
              {"--torch", &arguments->torches, "T",
               "Versions, wheels, libraries, folders or requirements; all, for every known release"},
              {"--python", &arguments->python, "X.Y",
               "What to resolve requirements for (the wheels' Python, or python3's)"},
              arguments->only_option(),
          }),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
