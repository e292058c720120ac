#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "commands/init/project.hpp"
#include "model/state.hpp"
#include "spec/matrix_file.hpp"

namespace matrix {
namespace {

struct Arguments {
  std::string folder = ".";
  std::string output;
  Strings torches;
};

int execute(const Arguments& arguments) {
  const Project project = read_project(arguments.folder);
  const fs::path file = arguments.output.empty()
                            ? (fs::path(arguments.folder) / "matrix.yaml").lexically_normal()
                            : fs::path(arguments.output);
  if (fs::exists(fs::symlink_status(file)))
    throw BadInput(file.string() + " is there already; name another file with -o");
  const std::string text = first_matrix(
      project, fs::proximate(arguments.folder, fs::absolute(file).parent_path()), arguments.torches);
  parse_matrix(text, file);
  emit(text, file);
  if (file == "-") return 0;
  tell(fmt::format("wrote {} for {}. Next:\n  matrix run {}", file.string(), project.package,
                   shell_quote(file.string())));
  return 0;
}

}  // namespace

Subcommand init_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"init",
          "Write a first matrix for the extension in this folder",
          "matrix init --torch 2.5.1 2.6.0",
          {
              {"folder", &arguments->folder, "DIR", "The extension's checkout (this folder)"},
              {"--torch", &arguments->torches, "VERSION", "Versions or a range (the two newest)"},
              {"-o,--output", &arguments->output, "PATH", "The file to write, or - (DIR/matrix.yaml)"},
          },
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
