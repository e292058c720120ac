// `run`, with `merge` and `prepare` for runs that are spread over machines.

#include "commands/run/run.hpp"

#include <unistd.h>

#include <memory>

#include "cli/fail_on_flag.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "model/json.hpp"
#include "reports/history.hpp"
#include "system/files/own_path.hpp"

namespace matrix {
namespace {

struct Arguments : Flags<RunOptions> {
  Strings names;  ///< The folders to merge, or the actions to prepare.
  bool events = false;
  bool verbose = false;

  Option baseline_option() {
    return {
        .names = "--baseline",
        .target = &baseline,
        .value_name = "[RUN]",
        .help = "Fail only on changes since this run, state folder or JSON file (default: the previous run)",
        .bare = previous_run};
  }
};

/// `shown` is the run as it was printed before its fixes were found, if it was.
int present(const RunResult& result, const Arguments& arguments, const std::optional<Run>& shown = {}) {
  // The user may have a page of their own under this name. Every page of ours forbids requests near its
  // start.
  const fs::path page = first_usable(fs::path(arguments.state) / "grid.html", [](const fs::path& file) {
    return is_vacant(file) ||
           contains(opening_of(file, 1000), "default-src 'none'; style-src 'unsafe-inline';");
  });
  write_file(page, html_report(result.run));
  tell("wrote " + page.string());
  emit(arguments.json ? json_report(result.run, &result.lock)
       : shown        ? fixes_report(*shown, result.run, output_terminal())
                      : text_report(result.run, output_terminal(arguments.verbose)));
  if (!arguments.json && result.diff)
    emit("\n" + diff_report(*result.diff, output_terminal(), result.run.nights.size() > 1));
  return result.status;
}

int execute(Arguments& arguments) {
  Progress progress;
  std::optional<Run> shown;
  if (!arguments.json && !arguments.events && terminal_width(STDOUT_FILENO) > 0) {
    arguments.show_verdict = [&](const Run& run) {
      progress.stop();
      emit(text_report(shown.emplace(run), output_terminal(arguments.verbose)));
    };
  }
  const RunResult result = run_matrix(arguments, [&, show = progress.listener()](const Event& event) {
    if (arguments.events && event.kind == Event::Kind::ended) emit(to_json_text(event) + "\n");
    show(event);
  });
  progress.stop();
  return arguments.events ? result.status : present(result, arguments, shown);
}

}  // namespace

Subcommand merge_command() {
  auto arguments = std::make_shared<Arguments>();
  return {
      "merge", "Join the shards of a run into one run", "matrix merge shards/* --baseline",
      arguments->options({{"folders", &arguments->names, "STATE_DIR", "The state folder of each shard", true},
                          arguments->baseline_option(),
                          verbose_option(&arguments->verbose)}),
      [=] {
        const RunResult result =
            merge_runs(arguments->names, arguments->baseline, *arguments, Progress().listener());
        return present(result, *arguments);
      }};
}

Subcommand prepare_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"prepare", "", "",
          arguments->matrix_options({{.names = "--chore", .target = &arguments->names, .repeated = true},
                                     {.names = "--shard", .target = &arguments->shard, .required = true},
                                     {.names = "--jobs", .target = &arguments->jobs}}),
          [arguments] {
            prepare(*arguments, arguments->names, arguments->shard, Progress().listener());
            return 0;
          }};
}

Subcommand run_command() {
  auto arguments = std::make_shared<Arguments>();
  SlurmResources& resources = arguments->resources;
  return {"run", "Install, build and probe a matrix; store and show the grid",
          "matrix run matrix.yaml --only '*/2.4.1/*'",
          arguments->matrix_options({
              {"-j,--jobs", &arguments->jobs, "N",
               "Builds and probes to run at once (default: the number of cores)"},
              {"--require-gpu", &arguments->require_gpu, "",
               "Give a cell no verdict if a probe needs a GPU and there is none"},
              {"--retries", &arguments->retries, "N",
               "Retry a failing cell up to N times; a pass marks it flaky"},
              fail_on_option(&arguments->fail_on),
              arguments->baseline_option(),
              verbose_option(&arguments->verbose),
              {"--events", &arguments->events},
              {"--shard", &arguments->shard, "K/N", "Run the Kth of N parts, for `matrix merge`"},
              {"--executor",
               &arguments->executor,
               "",
               "Where to run the cells (default: local)",
               false,
               {"local", "slurm"}},
              {"--shards", &arguments->shards, "N",
               "Slurm: the number of tasks that probe (default: one for each torch)"},
              {"--partition", &resources.partition, "NAME", "Slurm: the partition"},
              {"--build-partition", &arguments->build_partition, "NAME",
               "Slurm: the partition for installs and builds, which need no GPU (default: --partition)"},
              {"--gpus", &resources.gpus, "[TYPE:]N", "Slurm: GPUs for each task that probes"},
              {"--time", &resources.time, "LIMIT", "Slurm: each task's time limit, in sbatch's format"},
              {.names = "--sbatch",
               .target = &resources.options,
               .value_name = "OPTION",
               .help = "Slurm: any other option, as in --sbatch=--mem=8G; may be repeated",
               .repeated = true},
          }),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
