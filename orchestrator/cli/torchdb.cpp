#include "commands/torchdb/torchdb.hpp"

#include <memory>

#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "model/json.hpp"
#include "reports/torches.hpp"

namespace matrix {

Subcommand torchdb_command() {
  auto arguments = std::make_shared<Flags<TorchDbOptions>>();
  return {"torchdb", "List the torch builds in the torch database, or add more",
          "matrix torchdb add 2.7.1+cpu --python 3.11 3.12",
          arguments->options({
              one_of("action", &arguments->action, {"list", "add", "show"}, "What to do (default: list)"),
              {"torches", &arguments->torches, "TORCH",
               "Torch versions; add also takes requirements, wheels, URLs and folders"},
              {"--python", &arguments->pythons, "X.Y",
               "The Python versions whose wheels to add (default: that of python3)"},
              {.names = "--cpu",
               .target = &arguments->cpus,
               .help = "The CPU architectures (default for add: this machine's)",
               .choices = {"x86_64", "aarch64"}},
              {"--into", &arguments->into, "DIR",
               "Use this folder of records, stored as differences like the built-in ones"},
          }),
          [arguments] {
            const auto [listing, secrets] = run_torchdb(*arguments, Progress().listener());
            emit(arguments->json ? mask_json(secrets, to_json_text(listing, JsonLayout::indented)) + "\n"
                                 : secrets.mask(torches_report(listing)));
            return 0;
          }};
}

}  // namespace matrix
