#include <fmt/format.h>

#include <algorithm>

#include "cli/order.hpp"
#include "cli/output.hpp"
#include "engine/shards.hpp"
#include "model/history.hpp"
#include "model/json.hpp"
#include "services/execute/forecast.hpp"

namespace matrix {
namespace {

/// The jobs of one matrix in GitHub Actions.
constexpr int github_limit = 256;

struct Arguments : Order {
  std::string format;
  int shards = 0;
};

std::string as_jobs(const Grid& grid, int shards) {
  if (shards > github_limit)
    throw BadInput(fmt::format("GitHub runs at most {} jobs a matrix", github_limit));
  const int count = shards > 0 ? shards : std::min(natural_shards(grid), github_limit);
  std::vector<ShardJob> jobs;
  for (int index = 1; index <= count; ++index) jobs.push_back({fmt::format("{}/{}", index, count)});
  const std::vector<int> dealt = deal_shards(grid, count);
  for (std::size_t place = 0; place < dealt.size(); ++place) {
    ShardJob& job = jobs[dealt[place] - 1];
    const std::string& torch = grid.columns[grid.slots[place].column].name;
    ++job.cells;
    if (!contains(job.torch, torch)) job.torch.push_back(torch);
  }
  return github_document(jobs);
}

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
  if (arguments.shards > 0 && arguments.format != "github")
    throw BadInput("--shards goes with --format github");
  const std::unique_ptr<Session> opened = arguments.open();
  Session& session = *opened;
  const Grid grid = session.lay_out(arguments.only);
  if (arguments.format == "github") {
    session.progress.stop();
    emit(as_jobs(grid, arguments.shards));
    return 0;
  }
  const ScratchFolder logs;
  Supplies supplies(session.workshop, session.matrix, grid, logs.path());
  Forecast work = forecast(supplies, arguments.fresh, session.progress.listener());
  session.progress.stop();
  const Secrets& secrets = session.tools.runner.secrets();
  if (!arguments.json && arguments.format != "json") {
    emit(secrets.mask(as_text(session.matrix.name, work)));
    return 0;
  }
  Run run{session.new_run(grid).info, std::move(work.cells)};
  supplies.describe(run.info);
  const Lock lock = session.workshop.pins.lock();
  emit(mask_json(secrets, json_report(run, &lock)));
  return 0;
}

}  // namespace

Subcommand plan_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"plan", "Say what a run would download, build and probe, and why", "matrix plan matrix.yaml",
          arguments->matrix_options({
              {"--format",
               &arguments->format,
               "",
               "github: a job matrix of shards (text)",
               false,
               {"text", "json", "github"}},
              {"--shards", &arguments->shards, "N", "How many (as many as repeat no torch and no build)"},
          }),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
