#include <fmt/format.h>

#include "cli/output.hpp"
#include "cli/session.hpp"
#include "model/json.hpp"
#include "spec/matrix_file.hpp"
#include "steps/grid/forecast.hpp"

namespace matrix {
namespace {

struct Arguments : Places {
  std::string file;
  Strings only;
  bool fresh = false;
};

std::string as_text(const std::string& name, const Forecast& work) {
  std::string body;
  std::uint64_t bytes = 0;
  for (const Chore& chore : work.chores) {
    bytes += chore.bytes;
    body += fmt::format("{:<12}{}: {}{}\n", chore.action, chore.name, chore.reason,
                        chore.bytes > 0 ? fmt::format(" ({})", byte_size(chore.bytes)) : "");
  }
  std::map<std::string, std::size_t> counts;
  for (const Cell& cell : work.cells) {
    std::string word(to_string(cell.state));
    if (cell.state == State::not_run) word = cell.cached ? "cached" : "probe";
    ++counts[word == "probe" ? "to probe" : word];
    body += fmt::format("{:<12}{}{}{}\n", word, cell.id, cell.detail.empty() ? "" : ": ", cell.detail);
  }
  std::string head = fmt::format("{}: {}", name, counted(work.cells.size(), "cell"));
  for (const auto& [word, count] : counts) head += fmt::format(", {} {}", count, word);
  if (bytes > 0) head += fmt::format("; at most {} to download", byte_size(bytes));
  return head + "\n\n" + body;
}

int execute(const Arguments& arguments) {
  Session session(read_plan(arguments.file), arguments, arguments.fresh);
  const Grid grid = session.lay_out(arguments.only);
  const ScratchFolder logs;
  Supplies supplies(session.workshop, session.plan, grid, logs.path());
  Forecast work = forecast(supplies, arguments.fresh, session.progress.listener());
  session.progress.stop();
  const Secrets& secrets = session.tools.runner.secrets();
  if (!arguments.json) {
    emit(secrets.mask(as_text(session.plan.name, work)));
    return 0;
  }
  Run run{session.new_run(grid).info, std::move(work.cells)};
  supplies.describe(run.info);
  const Lock lock = session.workshop.pins.lock();
  emit(secrets.mask_json(run_document(run, &lock)));
  return 0;
}

}  // namespace

Subcommand plan_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"plan", "Say what a run would download, build and probe, and why", "matrix plan matrix.yaml",
          arguments->options({
              {"file", &arguments->file, "FILE", "The matrix file", true},
              only_option(arguments->only),
              {"--fresh", &arguments->fresh, "", "As for a run with --fresh"},
          }),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
