
#include "commands/export/export.hpp"

#include <fmt/format.h>

#include <memory>

#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "model/json.hpp"

namespace matrix {
namespace {

using Arguments = Flags<ExportOptions>;

std::string describe(const ExportedBuild& build) {
  std::string text = build.files.size() == 1
                         ? build.files[0].path
                         : fmt::format("{}/ ({})", build.folder, counted(build.files.size(), "file"));
  text += fmt::format("\n  sha256 {}\n", build.binary);
  for (const auto& [words, columns] :
       {std::pair("passed on", &build.passed),
        std::pair("without its GPU probes or tests on", &build.partial),
        std::pair("FAILED on", &build.failed), std::pair("no verdict on", &build.undecided)}) {
    if (!columns->empty()) text += fmt::format("  {} {}\n", words, join(*columns, ", "));
  }
  return text;
}

int execute(const Arguments& arguments) {
  const ExportManifest manifest = export_run(arguments);
  for (const std::string& warning : manifest.warnings) tell("warning: " + warning);
  for (const LeftOut& row : manifest.left_out) tell(fmt::format("left out {}: {}", row.row, row.reason));
  if (manifest.builds.empty()) {
    tell(fmt::format("matrix: run {} has nothing to export", manifest.run));
  } else {
    tell(fmt::format("wrote {} to {}", counted(manifest.builds.size(), "build"), arguments.output));
  }
  if (arguments.json) {
    emit(to_json_text(manifest, JsonLayout::indented) + "\n");
  } else {
    for (const ExportedBuild& build : manifest.builds) emit(describe(build));
    for (const ExportedIndex& index : manifest.indexes)
      emit(fmt::format("\n{}/ has {} for torch {}:\n  {}\n", index.folder,
                       counted(index.wheels.size(), "wheel"), index.torch, index.install));
    if (!manifest.indexes.empty()) emit("\nFor uv, write `uv pip` in place of each `pip`.\n");
    if (!manifest.index.empty())
      emit(
          fmt::format("\n{}/ has the stamped wheels of all torches. To install from it, name the torch and "
                      "pin your own version, since pip takes the newest of all its indexes.\n",
                      manifest.index));
  }
  return manifest.builds.empty() ? 1 : 0;
}

}  // namespace

Subcommand export_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"export", "Write out the exact files that passed, with their hashes",
          "matrix export --passed-everywhere -o dist",
          arguments->options({
              {"run", &arguments->run, "RUN", "The run's number (default: the latest)"},
              {"-o,--output", &arguments->output, "DIR", "A new or empty folder", true},
              {"--passed-everywhere", &arguments->rule.passed_everywhere, "",
               "Export only rows that passed in every cell that is not excluded"},
              {"--index", &arguments->rule.index, "", "Also write a static package index for each torch"},
              {"--url", &arguments->url, "URL", "Where the folder will be served, for the install commands"},
              repeatable("--only", &arguments->rule.only, "PATTERN",
                         "Export only rows that match this shell pattern"),
          }),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
