#include "session/stored.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "diagnose/diagnose.hpp"
#include "session/options.hpp"
#include "store/timelines.hpp"
#include "system/files/text_file.hpp"

namespace matrix {
namespace {

SavedRun load_stored(const fs::path& state, const std::string& name) {
  const Store store(state, Store::Open::existing);
  const std::int64_t id = store.find_run(name);
  return {load_for_report(store, id), store.lock(id)};
}

}  // namespace

Run load_for_report(const Store& store, std::int64_t id) {
  Run run = store.load(id);
  add_passing_columns(run);
  add_timeline(store, run);
  if (store.folder() != Directories().state) run.info.state_folder = store.folder();
  return run;
}

void add_earlier_runs(const Store& store, const RunInfo& info, Comparison& comparison) {
  for (const std::int64_t earlier : store.runs_before(info, Store::remembered_runs))
    comparison.add_earlier_run(store.past(earlier, comparison.needs_details()));
}

SavedRun load_named(const fs::path& state, const std::string& name) {
  if (name == "latest" || name.find_first_not_of("0123456789") == std::string::npos)
    return load_stored(state, name);
  if (fs::is_directory(name)) return load_stored(name, "");
  const std::string text = read_text_file(name);
  try {
    SavedRun saved = parse_run_document(text);
    if (saved.lock) saved.run.info.json_file = name;
    return saved;
  } catch (const std::exception& failure) {
    throw BadInput(fmt::format("{} is not the JSON of a run: {}", name, failure.what()));
  }
}

std::pair<Diff, int> compare_runs(const fs::path& state, const std::string& before,
                                  const std::string& after) {
  const Run run = load_named(state, after).run;
  Comparison comparison(run);
  if (before.empty()) {
    add_earlier_runs(Store(state, Store::Open::existing), run.info, comparison);
    if (!comparison.has_past())
      throw BadInput(fmt::format("no finished run of {} comes before run {}", run.info.name, run.info.id));
  } else {
    comparison.add_earlier_run(as_past(load_named(state, before).run));
  }
  return {comparison.diff(), comparison.exit_status()};
}

FoundCell find_cell(const Store& store, const std::string& run, const std::string& pattern) {
  const auto newest = run.empty() ? store.newest_run_with(pattern) : std::nullopt;
  const Run loaded = load_for_report(store, newest ? *newest : store.find_run(run));
  Strings all;
  Strings fitting;
  for (const Cell& cell : loaded.cells) {
    if (cell.id == pattern) return {loaded.info, cell};
    all.push_back(cell.id);
    if (matches(pattern, cell.id)) fitting.push_back(cell.id);
  }
  if (fitting.size() == 1) return {loaded.info, *std::ranges::find(loaded.cells, fitting[0], &Cell::id)};
  if (fitting.empty())
    throw BadInput(fmt::format("there is no cell '{}'; did you mean '{}'?", pattern, nearest(pattern, all)));
  const std::size_t count = fitting.size();
  fitting.resize(std::min<std::size_t>(count, 10));
  throw BadInput(
      fmt::format("'{}' matches {} cells; name one, such as:\n  {}", pattern, count, join(fitting, "\n  ")));
}

}  // namespace matrix
