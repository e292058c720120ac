#include <limits>

#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "reports/history.hpp"
#include "store/retention.hpp"

namespace matrix {
namespace {

struct Arguments : Flags<Directories> {
  int most = 0;
  int keep = -1;
};

Option count_option(const char* names, int* target, const char* help) {
  return {.names = names,
          .target = target,
          .value_name = "N",
          .help = help,
          .most = std::numeric_limits<int>::max()};
}

void prune(const Arguments& arguments) {
  // Opening a missing database for writing would create it.
  const bool exists = fs::exists(Store::file_in(arguments.state));
  Store store(arguments.state, exists ? Store::Open::create : Store::Open::existing);
  tell("dropped " + counted(keep_newest(store, arguments.state, arguments.keep), "run"));
}

int execute(const Arguments& arguments) {
  if (arguments.keep >= 0) prune(arguments);
  const Store store(arguments.state, Store::Open::existing);
  std::vector<RunSummary> runs;
  for (const std::int64_t id : store.newest_runs(arguments.most)) runs.push_back(store.summary(id));
  emit(arguments.json ? runs_document(runs) : runs_report(runs, output_terminal()));
  return 0;
}

}  // namespace

Subcommand runs_command() {
  auto arguments = std::make_shared<Arguments>();
  return {"runs", "List the stored runs, newest first", "matrix runs -n 7",
          arguments->options(
              {count_option("-n,--last", &arguments->most, "List only the newest N runs"),
               count_option("--keep", &arguments->keep,
                            "First delete old runs, keeping the newest N and those that a baseline needs")}),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
