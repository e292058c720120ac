#include "commands/check/check.hpp"

#include <fmt/format.h>

#include <set>

#include "analysis/check/arguments.hpp"
#include "analysis/check/checker.hpp"
#include "analysis/check/whole_set.hpp"
#include "analysis/search/failed_cells.hpp"
#include "diagnose/diagnose.hpp"
#include "history/expectations.hpp"
#include "history/line_up.hpp"
#include "model/fail_on.hpp"
#include "services/trees/installed_set.hpp"
#include "session/session.hpp"
#include "session/stored.hpp"
#include "spec/matrix_file.hpp"

namespace matrix {
namespace {

bool names_matrix(const CheckOptions& options) {
  return options.extensions.size() == 1 && options.set_files.empty() &&
         names_matrix_file(options.extensions.front());
}

void require_sense(const CheckOptions& options, bool is_matrix) {
  if (options.extensions.empty() && options.set_files.empty() && options.imports.code.empty())
    throw BadInput(
        "name the extensions to check, a matrix file, or with -r a whole set, such as a requirements file, a "
        "lock or an image");
  refuse_set_files(options.extensions);
  if (!is_matrix && options.torches.empty() && options.set_files.empty())
    throw BadInput("name the torch to check against with --torch");
  if (!is_matrix && !options.only.empty()) throw BadInput("--only is for a matrix file");
}

/// A set on its own torch gets one plan, so that its fixes hold together. Other failures get one fix each.
void add_fixes(const CheckServices& services, const CheckPlan& plan, const std::optional<SetFiles>& files,
               const SetContents& contents, std::vector<FailedPackage> failures, const CheckOptions& options,
               const std::function<void()>& show_verdict) {
  const Installer installer = installer_on_path(services.tools);
  if (failures.empty() || options.set_files.empty() || plan.torches.size() > 1)
    return find_fixes(services, failures, installer, show_verdict);
  BrokenSet set = broken_set(plan, contents, std::move(failures));
  set.path = options.set_files.front();
  if (files && files->form) set.add_command = files->form->add_command();
  find_plan(services, services.pythons.get(set.failures.front().python), set, {}, installer, show_verdict);
}

Strings not_checked(const Machine& machine, bool is_set, bool is_system) {
  Strings rest{
      "behaviour: binaries whose symbols and layouts all fit can still crash",
      "Python that runs after the import, or that only running can follow",
      is_set
          ? "symbols of Python and NumPy, and of CUDA libraries whose versions are those that torch asks for"
          : "symbols of Python, NumPy and the CUDA libraries"};
  if (is_system) {
    rest.emplace_back("what the container's command installs or sets when it starts");
  } else if (machine.foreign) {
    rest.emplace_back("symbols of that platform's C and C++ libraries");
  } else {
    Strings libraries;
    if (machine.stated.glibc.empty()) libraries.emplace_back("glibc");
    if (machine.stated.glibcxx.empty()) libraries.emplace_back("libstdc++");
    if (!libraries.empty())
      rest.push_back(fmt::format("other hosts: {} {} this machine's", join(libraries, " and "),
                                 libraries.size() == 1 ? "is" : "are"));
  }
  if (machine.stated.gpus.empty())
    rest.emplace_back("GPUs: name them with --gpu, and the driver with --driver");
  return rest;
}

}  // namespace

CheckAnswer check_extensions(const CheckOptions& given, const Listener& listener) {
  CheckOptions options = given;
  const bool is_matrix = names_matrix(options);
  require_sense(options, is_matrix);
  const Stopwatch watch;
  const std::optional<Run> baseline = options.baseline.empty()
                                          ? std::nullopt
                                          : std::optional(load_named(options.state, options.baseline).run);
  MatrixFile matrix = is_matrix ? read_matrix(options.extensions.front()) : MatrixFile{.name = "check"};
  if (is_matrix && !options.torches.empty())
    matrix.columns = column_entries(options.torches, matrix.columns.front());
  for (ColumnEntry& entry : matrix.columns) {
    if (!options.python.empty()) entry.pythons = {options.python};
  }
  const std::optional<SetFiles> set = read_machine_and_set(options, matrix.machine, listener);
  matrix.machine = options.machine;
  options.missing_python = MissingPython::substitute;

  Session session(std::move(matrix), options, listener);
  const CheckServices services = session.services.for_checks();
  const Grid grid = is_matrix ? session.lay_out() : Grid();
  const SetContents contents = set ? contents_of(services, *set, options) : SetContents();
  CheckPlan plan = is_matrix ? pair_grid(services, grid, session.new_run(grid))
                   : set     ? pair_set(services, contents, options)
                             : pair_arguments(services, options);
  if (!is_matrix) {
    RunInfo info = session.new_run(grid).info;
    info.rows = std::move(plan.run.info.rows);
    info.columns = std::move(plan.run.info.columns);
    info.warnings = std::move(plan.run.info.warnings);
    plan.run.info = std::move(info);
  }
  CheckResult checked = check_pairs(services, plan);
  Run& run = checked.run;
  std::set<const Cause*> counted_warnings;
  for (Cell& cell : run.cells) {
    if (apply_fail_on(session.matrix.fail_on, cell) && cell.cause) counted_warnings.insert(&*cell.cause);
    apply_expectations(session.matrix.expect, cell);
  }
  int status = exit_status(run.cells);
  if (baseline) {
    run.info.baseline = options.baseline;
    status = mark_changes_since(*baseline, run);
  }
  append(run.info.not_checked, not_checked(session.services.machine, set.has_value(),
                                           contents.installed && contents.installed->is_system));
  const auto finished = [&](Run done) -> Unmasked<Run> {
    add_passing_columns(done);
    done.info.finished = time_now();
    done.info.seconds = watch.seconds();
    return {std::move(done), session.services.secrets()};
  };
  const auto show = [&] { options.show_verdict(finished(run)); };
  // The search would take a release with the same warning for a fix, so a warning keeps its own advice.
  std::vector<FailedPackage> failures = failed_wheels(plan, run, checked.evidence, contents.indexes);
  std::erase_if(failures, [&](const FailedPackage& one) { return counted_warnings.contains(one.cause); });
  add_fixes(services, plan, set, contents, std::move(failures), options,
            options.show_verdict ? show : std::function<void()>());
  return {finished(std::move(run)), status};
}

}  // namespace matrix
