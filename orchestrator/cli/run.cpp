#include <cmath>

#include "cli/output.hpp"
#include "cli/session.hpp"
#include "cli/stored.hpp"
#include "history/expectations.hpp"
#include "model/json.hpp"
#include "spec/matrix_file.hpp"
#include "steps/grid/capacity.hpp"
#include "steps/grid/run_grid.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

struct Arguments : Places {
  std::string file;
  Strings only;
  int jobs = 0;
  RunOptions run;
};

/// Runs the grid into the store, and gives the run's id.
std::int64_t run_and_store(Session& session, Store& store, const Arguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  session.tools.cache.sweep();
  const Grid grid = session.lay_out(arguments.only);
  RunInfo info = store.add_run(session.new_run(grid), session.workshop.pins.lock());
  Supplies supplies(session.workshop, session.plan, grid,
                    fs::absolute(arguments.state) / "logs" / std::to_string(info.id));
  const auto save_info = [&] {
    supplies.describe(info);
    info.seconds =
        std::round(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() * 100) /
        100;
    store.update_run(info, session.workshop.pins.lock());
  };
  save_info();

  RunOptions options = arguments.run;
  options.capacity = machine_capacity(arguments.jobs);
  session.progress.expect_cells(grid.slots.size());
  try {
    run_grid(supplies, options, session.progress.listener(), [&](Cell& cell, const Evidence& evidence) {
      apply_expectations(session.plan.expect, cell);
      store.save_cell(info.id, cell, evidence);
      session.progress.count_cell(cell.state);
    });
  } catch (const Interrupted&) {
    save_info();
    throw;
  }
  info.finished = time_now();
  save_info();
  return info.id;
}

int execute(const Arguments& arguments) {
  Session session(read_plan(arguments.file), arguments, arguments.run.fresh);
  Store store(arguments.state, Store::Open::create, session.tools.runner.secrets());
  const Run run = load_for_report(store, run_and_store(session, store, arguments));
  session.progress.stop();
  const fs::path page = fs::path(arguments.state) / "grid.html";
  write_file(page, html_report(run));
  tell("wrote " + page.string());
  emit(arguments.json ? run_document(run) : text_report(run, output_terminal()));
  return exit_status(run.cells);
}

}  // namespace

Subcommand run_command() {
  auto arguments = std::make_shared<Arguments>();
  return {
      "run", "Install, build and probe a matrix; store and show the grid",
      "matrix run matrix.yaml --only '*/2.4.1/*'",
      arguments->options({
          {"file", &arguments->file, "FILE", "The matrix file", true},
          only_option(arguments->only),
          {"-j,--jobs", &arguments->jobs, "N", "Builds and probes at a time (the number of cores)"},
          {"--fresh", &arguments->run.fresh, "", "Resolve and probe again, even where the verdict is cached"},
          {"--require-gpu", &arguments->run.require_gpu, "", "Give no verdict where a probe lacks its GPU"},
      }),
      [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
