// The one file that uses CLI11, which is slow to compile.

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "cli/command.hpp"

namespace matrix {
namespace {

void add_option(CLI::App& command, const Option& option) {
  if (bool* const* flag = std::get_if<bool*>(&option.target)) {
    CLI::Option* added = command.add_flag(option.names, **flag, option.help);
    if (option.help.empty()) added->group("");
    return;
  }
  CLI::Option* added = nullptr;
  if (int* const* number = std::get_if<int*>(&option.target)) {
    added = command.add_option(option.names, **number, option.help)
                ->check(CLI::Range(0, option.most).description(""));
  } else if (std::string* const* text = std::get_if<std::string*>(&option.target)) {
    added = command.add_option(option.names, **text, option.help);
  } else {
    added = command.add_option(option.names, *std::get<Strings*>(option.target), option.help);
  }
  added->type_name(option.value_name)->required(option.required);
  if (!option.choices.empty())
    added->check(CLI::IsMember(option.choices).description(""))->type_name(join(option.choices, "|"));
  if (!option.bare.empty()) added->expected(0, 1);
  if (option.repeated) added->allow_extra_args(false);
}

}  // namespace

int dispatch(const std::vector<Subcommand>& commands, int count, char** words) {
  CLI::App app(std::string{program_summary}, "matrix");
  app.set_version_flag("--version", "matrix " MATRIX_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.footer(fmt::format("`matrix COMMAND --help` has the options of a command, and an example.\n{}\n",
                         exit_statuses));
  Strings names;
  for (const Subcommand& command : commands) {
    CLI::App* parser = app.add_subcommand(command.name, command.summary);
    parser->footer("Example:\n  " + command.example + "\n");
    parser->group(command.job);
    if (!command.summary.empty()) names.push_back(command.name);
    for (const Option& option : command.options) add_option(*parser, option);
  }
  try {
    app.parse(count, words);
  } catch (const CLI::ParseError& failure) {
    if (failure.get_exit_code() == 0 || !app.get_subcommands().empty() || words[1][0] == '-') {
      return app.exit(failure) == 0 ? 0 : 2;
    }
    std::cerr << "matrix: unknown command '" << words[1] << "'; did you mean '" << nearest(words[1], names)
              << "'?\n";
    return 2;
  }
  for (const Subcommand& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    for (const Option& option : command.options) {
      if (option.bare.empty() || app.get_subcommand(command.name)->count(option.names) == 0) continue;
      std::string& value = *std::get<std::string*>(option.target);
      if (value.empty()) value = option.bare;
    }
    return command.run();
  }
  std::cerr << app.help();
  return 2;
}

}  // namespace matrix
