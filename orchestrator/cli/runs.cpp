#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "reports/history.hpp"
#include "store/store.hpp"

namespace matrix {
namespace {

struct Arguments : Flags<Places> {
  int most = 0;
};

int execute(const Arguments& arguments) {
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
          arguments->options({{"-n,--last", &arguments->most, "N", "Only the newest N"}}),
          [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
