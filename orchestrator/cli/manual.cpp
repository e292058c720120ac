// `manual`: the commands and their flags as a man page, or as docs/commands.md.

#include <fmt/format.h>

#include <memory>

#include "cli/command.hpp"
#include "cli/output.hpp"

namespace matrix {
namespace {

/// "-j, --jobs N", or "FILE".
std::string usage_of(const Option& option) {
  if (!option.names.starts_with('-'))
    return option.value_name + (std::holds_alternative<Strings*>(option.target) ? "..." : "");
  return trim(replace_all(option.names, ",", ", ") + " " +
              (option.choices.empty() ? option.value_name : join(option.choices, "|")));
}

std::string roff(std::string_view text) {
  return "\\&" +
         replace_all(replace_all(replace_all(std::string(text), "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
}

std::string man_page(const std::vector<Subcommand>& commands) {
  std::string page = fmt::format(
      ".TH MATRIX 1 \"\" \"matrix {}\"\n.SH NAME\nmatrix \\- {}\n.SH SYNOPSIS\n.B matrix\n.I COMMAND\n"
      "[options]\n.SH DESCRIPTION\n{}\n.SH COMMANDS\n",
      MATRIX_VERSION, program_summary, exit_statuses);
  for (const Subcommand& command : commands) {
    if (command.summary.empty()) continue;
    page += fmt::format(".SS matrix {}\n{}.\n.PP\n.EX\n{}\n.EE\n", command.name, roff(command.summary),
                        roff(command.example));
    for (const Option& option : command.options) {
      if (!option.help.empty())
        page += fmt::format(".TP\n.B {}\n{}\n", roff(usage_of(option)), roff(option.help));
    }
  }
  return page;
}

std::string markdown_page(const std::vector<Subcommand>& commands) {
  std::string page =
      fmt::format("# Commands\n\n<!-- Written by `./dev docs` from the binary. -->\n\n{}\n", exit_statuses);
  for (const Subcommand& command : commands) {
    if (command.summary.empty()) continue;
    page += fmt::format("\n## {}\n\n{}.\n\n```sh\n{}\n```\n\n| Argument | Meaning |\n|---|---|\n",
                        command.name, command.summary, command.example);
    for (const Option& option : command.options) {
      if (!option.help.empty())
        page += fmt::format("| `{}` | {} |\n", replace_all(usage_of(option), "|", "\\|"), option.help);
    }
  }
  return page;
}

}  // namespace

Subcommand manual_command(const std::vector<Subcommand>& commands) {
  auto format = std::make_shared<std::string>("man");
  return {"manual",
          "Print the man page",
          "matrix manual | man -l -",
          {one_of("--format", format.get(), {"man", "markdown"}, "The output format (default: man)")},
          [format, &commands] {
            emit(*format == "man" ? man_page(commands) : markdown_page(commands));
            return 0;
          }};
}

}  // namespace matrix
