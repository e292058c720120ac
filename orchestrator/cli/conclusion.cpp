#include "cli/conclusion.hpp"

#include <fmt/format.h>

#include "cli/output.hpp"
#include "cli/stored.hpp"
#include "history/expectations.hpp"
#include "model/json.hpp"
#include "reports/history.hpp"

namespace matrix {
namespace {

constexpr const char* previous = "previous";

}  // namespace

Baseline::Baseline(const Places& places, std::string named, const Strings& only) : name(std::move(named)) {
  if (name.empty() || name == previous) return;
  run = as_past(load_named(places.state, name).run);
  const std::string why = why_no_baseline(run->info, only);
  if (!why.empty()) throw BadInput(fmt::format("{} cannot be the baseline: {}", name, why));
}

Option baseline_option(std::string& name) {
  return {.names = "--baseline",
          .target = &name,
          .value_name = "[RUN]",
          .help = "Fail only on what changed since this run, state folder or JSON file (the run before)",
          .bare = previous};
}

int conclude(Store& store, std::int64_t id, const Places& places, const Baseline& baseline) {
  Run run = load_for_report(store, id);
  const Lock lock = store.lock(id);
  Comparison comparison(run);
  if (baseline.run) {
    comparison.look_back(*baseline.run);
    run.info.baseline = baseline.name;
    store.update_run(run.info, lock);
  } else {
    look_back(store, run.info, comparison);
  }
  for (std::size_t place = 0; place < run.cells.size(); ++place)
    run.cells[place].change = comparison.mark(place);
  store.save_changes(run);

  const fs::path page = fs::path(places.state) / "grid.html";
  write_file(page, html_report(run));
  tell("wrote " + page.string());
  const bool compares = !baseline.name.empty() && comparison.has_past();
  if (!baseline.name.empty() && !compares) tell("there is no earlier run to compare with");
  if (places.json) {
    emit(json_report(run, &lock));
  } else {
    emit(text_report(run, output_terminal()));
    if (compares) emit("\n" + diff_report(comparison.diff(), output_terminal()));
  }
  return compares ? comparison.exit_status() : exit_status(run);
}

}  // namespace matrix
