#include "commands/issue/issue.hpp"

#include <fmt/format.h>

#include <memory>

#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "reports/issue.hpp"
#include "session/stored.hpp"
#include "system/files/text_file.hpp"
#include "system/process/runner.hpp"

namespace matrix {
namespace {

struct Arguments : Flags<Directories> {
  std::string run;
  std::string name;
  std::string author = actions_login;
  int status = -1;
  std::string title;
  std::string body;
};

IssueReport report_of(const Arguments& arguments) {
  if (arguments.status >= 0 || !arguments.title.empty() || !arguments.body.empty()) {
    if (arguments.status < 0 || arguments.title.empty() || arguments.body.empty() || arguments.name.empty() ||
        !arguments.run.empty())
      throw BadInput("--status, --title and --body go together, with --name and in place of a run");
    // A run was masked when it was stored, but nothing has masked these texts.
    Secrets secrets;
    secrets.learn(own_environment());
    return issue_of_text(arguments.name, arguments.status, secrets.mask(arguments.title),
                         secrets.mask(read_text_file(arguments.body)));
  }
  const Run run = load_named(arguments.state, arguments.run).run;
  // A part of a matrix must not close the issue of the whole.
  if (const Strings part = run_qualifiers(run.info); !part.empty() && arguments.name.empty()) {
    throw BadInput(
        fmt::format("this run ({}) does not speak for the whole matrix as it is now; give it an issue of its "
                    "own with --name",
                    join(part, ", ")));
  }
  return issue_of_run(arguments.name.empty() ? run.info.name : arguments.name, run);
}

int execute(const Arguments& arguments) {
  const IssueOutcome outcome = keep_issue(report_of(arguments), arguments.author, own_environment());
  emit(arguments.json ? fmt::format("{{\"action\": \"{}\", \"issue\": {}}}\n", outcome.action,
                                    outcome.number == 0 ? "null" : std::to_string(outcome.number))
                      : outcome.sentence + "\n");
  return 0;
}

}  // namespace

Subcommand issue_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"issue", "Open, update or close the GitHub issue that follows a matrix's failures",
          "matrix issue run.json",
          arguments->options({
              {"run", &arguments->run, "RUN",
               "A run's number, a state folder, or the JSON of `run` or `check` (default: the latest run)"},
              {"--name", &arguments->name, "NAME", "Each name has one issue (default: the matrix's name)"},
              {"--author", &arguments->author, "LOGIN",
               "The account that GITHUB_TOKEN belongs to (default: github-actions[bot])"},
              {"--status", &arguments->status, "N",
               "In place of a run: an exit status, where 1 opens the issue and 0 closes it"},
              {"--title", &arguments->title, "TEXT", "In place of a run: the result in a sentence"},
              {"--body", &arguments->body, "PATH", "In place of a run: the report, as a Markdown file"},
          }),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
