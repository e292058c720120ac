#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "model/json.hpp"
#include "session/stored.hpp"

namespace matrix {
namespace {

struct Arguments : Flags<Directories> {
  std::string cell;
  std::string run;
};

int execute(const Arguments& arguments) {
  const Store store(arguments.state, Store::Open::existing);
  const auto [info, cell] = find_cell(store, arguments.run, arguments.cell);
  if (arguments.json) {
    const auto evidence = store.evidence(info.id, cell.id);
    emit(cell_document(cell, evidence ? &*evidence : nullptr));
  } else {
    emit(cell_report(info, cell, output_terminal()));
  }
  return 0;
}

}  // namespace

Subcommand show_command() {
  auto arguments = std::make_shared<Arguments>();
  return {
      "show", "Show one cell's probes, cause, evidence and log", "matrix show 'functorch==0.1.1/1.12.0/3.10'",
      arguments->options({
          {"cell", &arguments->cell, "CELL", "row/column/python, or a pattern that matches one cell", true},
          {"--run", &arguments->run, "RUN", "The run's number (default: the latest that has the cell)"},
      }),
      [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
