#include "commands/find/find.hpp"

#include <memory>

#include "cli/flags.hpp"
#include "cli/import_flags.hpp"
#include "cli/machine_flags.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "model/json.hpp"

namespace matrix {
namespace {

using Arguments = Flags<FindOptions>;

int execute(Arguments& arguments) {
  if (arguments.requirements.empty() && arguments.files.empty())
    arguments.requirements = take_trailing_arguments(arguments.machine_words);
  const auto [found, secrets] = find_set(arguments, Progress().listener());
  const std::string document = mask_json(secrets, to_json_text(found, JsonLayout::indented));
  emit(arguments.json ? document + "\n" : found_report(from_json_text<Found>(document), output_terminal()));
  if (!found.lock.empty()) {
    emit(secrets.mask_command(found.lock), arguments.output);
    tell("wrote " + arguments.output);
  }
  if (!found.complete) return 3;
  return !found.found ? 1 : found.judged ? 0 : 3;
}

}  // namespace

Subcommand find_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"find", "Find the newest packages that work together, and the command that installs them",
          "matrix find torchvision xformers --gpu v100",
          arguments->options(with_machine_options(
              {
                  {"packages", &arguments->requirements, "REQ",
                   "Requirements, most important first; torch comes last unless you name it"},
                  repeatable("-r,--requirements", &arguments->files, "FILE", "A requirements file"),
                  {"--from", &arguments->from, "PATH",
                   "Change this lock, listing or environment as little as possible"},
                  repeatable("--extra", &arguments->extras, "NAME",
                             "Include this extra or dependency group of the project or lock"),
                  {"-o,--output", &arguments->output, "FILE",
                   "Write the whole set: a pylock.toml by that name, or else pinned requirements"},
                  import_option(arguments->imports),
                  code_option(arguments->imports),
                  repeatable("--index", &arguments->indexes, "URL", "An extra package index to search"),
                  repeatable("-f,--find-links", &arguments->find_links, "URL",
                             "A page or a folder of wheels to search"),
                  {"--python", &arguments->python, "X.Y",
                   "The Python version to find packages for (default: that of python3)"},
                  {"--verify", &arguments->verify, "",
                   "Install and test the packages; if they fail, try the next set"},
                  one_of("--installer", &arguments->installer, {"pip", "uv"},
                         "The installer to print a command for (default: pip, if you have it)"),
                  {"--refresh", &arguments->refresh, "",
                   "Ask the index again, ignoring answers cached in the last ten minutes"},
              },
              arguments->machine_words)),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
