#include "commands/plan/plan.hpp"

#include <fmt/format.h>

#include <map>
#include <memory>

#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "model/json.hpp"

namespace matrix {
namespace {

struct Arguments : Flags<MatrixOptions> {
  std::string format;
  int shards = 0;
};

std::string as_text(const DryRun& plan) {
  std::string body;
  for (const DryRun::Missing& action : plan.missing) {
    body += fmt::format("{:<12}{}: {}{}\n", action.kind, action.name, action.reason,
                        action.bytes > 0 ? fmt::format(" ({})", byte_size(action.bytes)) : "");
  }
  std::map<std::string, std::size_t> counts;
  for (const Cell& cell : plan.run.cells) {
    std::string word(to_string(cell.state));
    if (cell.state == State::not_run) word = cell.cached ? "cached" : "probe";
    ++counts[word == "probe" ? "to probe" : word];
    body += fmt::format("{:<12}{}{}{}\n", word, cell.id, cell.detail.empty() ? "" : ": ", cell.detail);
  }
  std::string head = fmt::format("{}: {}", plan.run.info.name, counted(plan.run.cells.size(), "cell"));
  for (const auto& [word, count] : counts) head += fmt::format(", {} {}", count, word);
  if (plan.peak > 0)
    head += fmt::format("; {} to download, {} on disk at the peak", byte_size(plan.download),
                        byte_size(plan.peak));
  if (plan.is_short)
    head +=
        fmt::format("\nNot all torches fit in {}, so each is removed after its use.", byte_size(plan.limit));
  return head + "\n\n" + body;
}

/// The JSON of the run that is planned, with one more key.
std::string as_json(const DryRun& plan) {
  std::string text = json_report(plan.run, &plan.lock);
  return text.insert(
      text.rfind('}'),
      fmt::format(",\n\"disk\": {{\"download\": {}, \"peak\": {}, \"limit\": {}, \"short\": {}}}",
                  plan.download, plan.peak, plan.limit, plan.is_short));
}

int execute(const Arguments& arguments) {
  if (arguments.shards > 0 && arguments.format != "github")
    throw BadInput("--shards goes with --format github");
  if (arguments.format == "github") {
    const std::vector<ShardJob> jobs = plan_shards(arguments, arguments.shards, Progress().listener());
    emit(github_document(jobs));
    return 0;
  }
  const auto [plan, secrets] = plan_matrix(arguments, Progress().listener());
  const bool json = arguments.json || arguments.format == "json";
  emit(json ? mask_json(secrets, as_json(plan)) : secrets.mask(as_text(plan)));
  return 0;
}

}  // namespace

Subcommand plan_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"plan", "Say what a run would download, build and probe, and why", "matrix plan matrix.yaml",
          arguments->matrix_options({

              one_of("--format", &arguments->format, {"text", "json", "github"},
                     "The output format; github is a job matrix of shards (default: text)"),
              {"--shards", &arguments->shards, "N",
               "Shards for --format github (default: the most that repeat no install, build or compilation)"},
          }),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
