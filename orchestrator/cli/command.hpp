#pragma once

#include <functional>
#include <variant>

#include "text/text.hpp"

namespace matrix {

constexpr std::string_view program_summary =
    "Will these PyTorch packages work with that torch, on that machine? If not, why, and what would?";
constexpr std::string_view exit_statuses =
    "Exit status: 0 all as expected, 1 something unexpected, 2 wrong usage or a bad file, 3 no verdict.";

/// A command-line argument. It is a flag if `target` is a bool, and positional if its name has no dashes.
struct Option {
  std::string names;                                         ///< "-j,--jobs", or "file".
  std::variant<bool*, int*, std::string*, Strings*> target;  ///< Receives the parsed value.
  std::string value_name;                                    ///< "DIR"
  std::string help;  ///< The line in --help. Empty hides a flag that users never type.
  bool required = false;
  Strings choices;        ///< The allowed values. Empty allows any.
  bool repeated = false;  ///< Whether each value of a list needs the option's name before it.
  std::string bare;       ///< The value of a text option that is given without one.
  int most = 1024;        ///< The highest value of a number.
};

/// Makes an option that takes one value each time it is given, and collects them in `target`.
inline Option repeatable(std::string names, Strings* target, std::string value_name,
                         const std::string& help) {
  return {.names = std::move(names),
          .target = target,
          .value_name = std::move(value_name),
          .help = help + "; may be repeated",
          .repeated = true};
}

/// Makes an option whose value must be one of `choices`.
inline Option one_of(std::string names, std::string* target, Strings choices, std::string help) {
  return {
      .names = std::move(names), .target = target, .help = std::move(help), .choices = std::move(choices)};
}

inline Option verbose_option(bool* target) {
  return {"-v,--verbose", target, "", "Also print the evidence, each warning, and what was not checked"};
}

/// One of the program's commands. The targets of its options are owned by the closure `run`.
struct Subcommand {
  std::string name;
  std::string summary;  ///< The line in --help. Empty hides a command that users never type.
  std::string example;
  std::vector<Option> options;
  std::function<int()> run;  ///< Runs the command and returns the exit status.
  std::string job;           ///< The heading under which --help lists the command.
};

/// Parses the command line and runs the command that it names. Wrong usage gives status 2.
int dispatch(const std::vector<Subcommand>& commands, int count, char** words);

// Each of these describes the command of its name: `run_command` is `matrix run`. docs/commands.md says what
// they do.
Subcommand run_command();
Subcommand plan_command();
Subcommand report_command();
Subcommand show_command();
Subcommand cache_command();
Subcommand check_command();
Subcommand compare_command();
Subcommand find_command();
Subcommand torchdb_command();
Subcommand doctor_command();
Subcommand explain_command();
Subcommand bisect_command();
Subcommand export_command();
Subcommand runs_command();
Subcommand diff_command();
Subcommand issue_command();
Subcommand merge_command();
Subcommand shell_subcommand();
Subcommand init_command();
/// `completion` and `manual` describe all `commands`, which must outlive them.
Subcommand completion_command(const std::vector<Subcommand>& commands);
Subcommand manual_command(const std::vector<Subcommand>& commands);
/// The hidden command with which a Slurm task installs and builds ahead of the probes.
Subcommand prepare_command();
/// The hidden command that fetches a git mirror in a child process.
Subcommand git_fetch_command();

}  // namespace matrix
