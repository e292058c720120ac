#include "commands/check/check.hpp"

#include "analysis/check/arguments.hpp"
#include "analysis/check/checker.hpp"
#include "analysis/check/whole_set.hpp"
#include "analysis/search/failed_cells.hpp"
#include "diagnose/diagnose.hpp"
#include "history/expectations.hpp"
#include "packages/wheel_name.hpp"
#include "services/trees/installed_set.hpp"
#include "session/session.hpp"
#include "spec/matrix_file.hpp"

namespace matrix {
namespace {

bool names_matrix(const CheckOptions& options) {
  if (options.extensions.size() != 1 || !options.set_files.empty()) return false;
  const std::string& first = options.extensions.front();
  return matches_any({"*.yaml", "*.yml"}, first) || is_shipped_matrix(first);
}

void require_sense(const CheckOptions& options, bool is_matrix) {
  if (options.extensions.empty() && options.set_files.empty() && options.imports.code.empty())
    throw BadInput(
        "name the extensions to check, a matrix file, or with -r a whole set, such as a requirements file, a "
        "lock or an image");
  for (const std::string& argument : options.extensions) {
    if (matches_any({"*.txt", "*.toml", "*.lock"}, argument) && fs::is_regular_file(argument))
      throw BadInput("to check the packages of a file, put -r before it: -r " + argument);
  }
  if (!is_matrix && options.torches.empty() && options.set_files.empty())
    throw BadInput("name the torch to check against with --torch");
  if (!is_matrix && !options.only.empty()) throw BadInput("--only is for a matrix file");
}

/// A torch that is given as files says which platform is meant, where nobody else does.
void take_platform(const Strings& torches, MachineSpec& machine) {
  std::vector<PlatformName> platforms;
  for (const std::string& argument : torches) {
    const auto wheel = WheelName::parse(Url(argument).file());
    platforms.push_back(wheel ? wheel->tag.platform() : PlatformName());
  }
  machine = with_defaults(machine, machine_of_platforms(platforms));
}

/// A set on its own torch gets one plan, so that its fixes hold together. Other failures get one fix each.
void add_fixes(const CheckServices& services, const CheckPlan& plan, const SetContents& contents,
               std::vector<FailedPackage> failures, const CheckOptions& options,
               const std::function<void()>& show_verdict) {
  const Installer installer = installer_on_path(services.tools);
  if (failures.empty() || options.set_files.empty() || plan.torches.size() > 1)
    return find_fixes(services, failures, installer, show_verdict);
  BrokenSet set = broken_set(plan, contents, std::move(failures));
  set.path = options.set_files.front();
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
    rest.emplace_back(machine.stated.glibc.empty() ? "other hosts: glibc and libstdc++ are this machine's"
                                                   : "other hosts' libstdc++");
  }
  if (machine.stated.gpus.empty())
    rest.emplace_back("GPUs: name them with --gpu, and the driver with --driver");
  return rest;
}

}  // namespace

Unmasked<Run> check_extensions(const CheckOptions& given, const Listener& listener) {
  CheckOptions options = given;
  const bool is_matrix = names_matrix(options);
  require_sense(options, is_matrix);
  const Stopwatch watch;
  MatrixFile matrix = is_matrix ? read_matrix(options.extensions.front()) : MatrixFile{.name = "check"};
  if (is_matrix && !options.torches.empty())
    matrix.columns = column_entries(options.torches, matrix.columns.front());
  for (ColumnEntry& entry : matrix.columns) {
    if (!options.python.empty()) entry.pythons = {options.python};
  }
  matrix.machine = read_machine(options.machine_words, matrix.machine);
  std::optional<SetFiles> set;
  if (!options.set_files.empty()) {
    set = read_set_files(options, matrix.machine, options.cache, listener);
    options.addresses = set->addresses;
    matrix.machine = set->machine;
  }
  take_platform(options.torches, matrix.machine);
  options.machine = matrix.machine;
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
  auto [run, evidence] = check_pairs(services, plan);
  for (Cell& cell : run.cells) apply_expectations(session.matrix.expect, cell);
  append(run.info.not_checked, not_checked(session.services.machine, set.has_value(),
                                           contents.installed && contents.installed->is_system));
  const auto finished = [&](Run done) -> Unmasked<Run> {
    add_passing_columns(done);
    done.info.finished = time_now();
    done.info.seconds = watch.seconds();
    return {std::move(done), session.services.secrets()};
  };
  const auto show = [&, &so_far = run] { options.show_verdict(finished(so_far)); };
  add_fixes(services, plan, contents, failed_wheels(plan, run, evidence, contents.indexes), options,
            options.show_verdict ? show : std::function<void()>());
  return finished(std::move(run));
}

}  // namespace matrix
