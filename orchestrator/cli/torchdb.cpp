#include "commands/torchdb.hpp"

#include <memory>

#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "model/json.hpp"
#include "reports/torches.hpp"

namespace matrix {

Subcommand torchdb_command() {
  auto arguments = std::make_shared<Flags<TorchDbOptions>>();
  return {"torchdb", "List the torch builds that are known in advance, or read further ones",
          "matrix torchdb add 2.7.1+cpu --python 3.11 3.12",
          arguments->options({
              one_of("action", &arguments->action, {"list", "add", "show"}, "What to do (list)"),
              {"torches", &arguments->torches, "TORCH",
               "Versions; to add, also requirements, wheels, their URLs and folders"},
              {"--python", &arguments->pythons, "X.Y", "The Pythons whose wheels to add (python3's)"},
              {.names = "--cpu",
               .target = &arguments->cpus,
               .help = "The processors (to add, this machine's)",
               .choices = {"x86_64", "aarch64"}},
              {"--into", &arguments->into, "DIR",
               "Work on a folder of records that build on one another, as the shipped ones do"},
          }),
          [arguments] {
            const auto [listing, secrets] = tend_torchdb(*arguments, Progress().listener());
            emit(arguments->json ? mask_json(secrets, to_json_text(listing, JsonLayout::indented)) + "\n"
                                 : secrets.mask(torches_report(listing)));
            return 0;
          }};
}

}  // namespace matrix
