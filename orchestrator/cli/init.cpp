#include "commands/init/init.hpp"

#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "text/secrets.hpp"

namespace matrix {
namespace {

using Arguments = InitOptions;

int execute(const Arguments& arguments) {
  const InitFiles initial = propose_files(arguments);
  Strings names;
  for (const auto& [file, text] : initial.files) {
    emit(text, file);
    names.push_back(file);
  }
  for (const std::string& phrase : initial.left_out) tell("left out " + mask_urls(phrase));
  if (initial.matrix == "-") return 0;
  tell(fmt::format("wrote {} for {}. Next:\n  matrix run {}", join(names, " and "), initial.package,
                   shell_quote(initial.matrix.string())));
  if (arguments.workflow)
    tell(
        "The workflow installs matrix from the repository's variable MATRIX_WHEEL: set it to the wheel's "
        "URL.");
  return 0;
}

}  // namespace

Subcommand init_command() {
  auto arguments = std::make_shared<Arguments>();
  return {
      "init",
      "Write a first matrix for the extension in this folder",
      "matrix init --torch 2.5.1 2.6.0",
      {
          {"folder", &arguments->folder, "DIR",
           "The extension's checkout or source package (default: this folder)"},
          {"--torch", &arguments->torches, "VERSION", "Torch versions or a range (default: the two newest)"},
          {"--python", &arguments->pythons, "VERSION",
           "Python versions (default: cibuildwheel's, or one that the project allows)"},
          {"-o,--output", &arguments->output, "PATH",
           "The file to write, or - for standard output (default: DIR/matrix.yaml)"},
          {"--workflow", &arguments->workflow, "",
           "Also write a GitHub workflow; an existing matrix file is kept"},
      },
      [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
