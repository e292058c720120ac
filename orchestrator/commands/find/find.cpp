#include "commands/find/find.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/search/install_line.hpp"
#include "commands/find/no_set.hpp"
#include "commands/find/old_set.hpp"
#include "commands/find/request.hpp"
#include "commands/find/set_file.hpp"
#include "commands/find/verify.hpp"
#include "gpu/coverage.hpp"
#include "gpu/names.hpp"
#include "services/host/gpus.hpp"
#include "services/host/machine.hpp"
#include "session/services.hpp"

namespace matrix {
namespace {

constexpr int installs_limit = 10;

/// The warnings that the import of a named package may meet a name which only other torches have.
Strings name_warnings(const Request& request, const Solution& solution) {
  Strings found;
  for (const Cell& cell : solution.cells) {
    for (const Cause& warning : cell.warnings) {
      if (warning.id == CauseId::python_api && warning.between &&
          request.named(required_name(cell.extension)) != nullptr)
        found.push_back(cell.extension + ": " + warning.summary);
    }
  }
  return found;
}

class Finder {
 public:
  Finder(const CheckServices& services, const FindOptions& options, const std::optional<OldSet>& old,
         Found& found)
      : services_(services),
        options_(options),
        old_(old),
        found_(found),
        client_(services, services.pythons.get(found.python)) {
    installer_ = old && !old->installer.python.empty() ? old->installer : installer_on_path(services.tools);
    if (!options.installer.empty())
      installer_.program = options.installer == "uv" ? Installer::Program::uv : Installer::Program::pip;
  }

  void answer(Request request) {
    try {
      if (choose_indexes(request)) look(std::move(request));
    } catch (const InfrastructureError& trouble) {
      found_.complete = false;
      found_.summary = fmt::format("The search could not be finished: {}", trouble.what());
    }
    add_gaps(client_.unreachable());
  }

 private:
  void add_gaps(const Strings& gaps) {
    for (const std::string& gap : gaps) append_once(found_.warnings, gap);
    found_.complete = found_.complete && gaps.empty();
  }

  bool choose_indexes(Request& request) {
    if (old_) add_places(old_->indexes, request.indexes);
    const std::optional<Indexes> reached = client_.reachable(
        request.indexes, request.packages.empty() ? "torch" : request.packages.front().name);
    if (!reached) {
      found_.summary = "No index answered.";
      return false;
    }
    request.indexes = *reached;
    const std::string version = request.torch().specifier.pinned();
    if (!variant_of(version).empty() && !client_.newest(request.torch().text, request.indexes))
      request.indexes = client_.with_variant(request.indexes, variant_of(version), contains(version, ".dev"))
                            .value_or(request.indexes);
    if (old_) old_->start(client_, request);
    return true;
  }

  /// A named package may use a name that this torch has lost, on a line that its import may not reach. If the
  /// user has left torch open, a torch that has the name is taken, provided that no named package moves.
  void prefer_torch_with_names(Request request, Resolution& resolution) {
    if (!resolution.solution || request.start || request.named("torch") != nullptr) return;
    const Solution& solution = *resolution.solution;
    if (name_warnings(request, solution).empty()) return;
    for (const Requirement& one : request.packages)
      request.constraints.push_back(one.name + "==" + lookup(solution.versions, one.name));
    request.constraints.push_back("torch<=" + public_version(solution.torch()));
    request.refused_warning = CauseId::python_api;
    request.tolerated = solution.severity;
    request.gives_reasons = false;
    Budget budget{.requests = 20, .bytes = 100'000'000, .reads_torches = false};
    try {
      Resolution surer = search_indexes(services_, client_, request, budget);
      append(resolution.unread, surer.unread);
      if (!surer.solution) return;
      surer.solution->held_back = solution.held_back;
      resolution.solution = std::move(surer.solution);
      std::ranges::move(surer.rejected, std::back_inserter(resolution.rejected));
    } catch (const OverBudget&) {
      return;
    }
  }

  void look(Request request) {
    Budget budget;
    for (int installs = 0; installs < installs_limit; ++installs) {
      Resolution resolution = search_indexes(services_, client_, request, budget);
      if (!options_.verify) prefer_torch_with_names(request, resolution);
      for (Rejection& one : resolution.rejected) {
        if (std::ranges::count(found_.rejected, one.packages, &Rejection::packages) == 0)
          found_.rejected.push_back(std::move(one));
      }
      add_gaps(resolution.unread);
      add_gaps(client_.unreachable());
      for (const std::string& warning : resolution.warnings) append_once(found_.warnings, warning);
      if (!resolution.solution) {
        if (old_ && contains(old_->of_conda, "torch"))
          found_.warnings.push_back(
              fmt::format("conda installed this torch, and only pip's packages were searched; `{}` asks "
                          "conda for its own builds too",
                          shell_command({"matrix", "check", "-r", options_.from})));
        return explain_no_set(services_, client_, request, resolution, installer_, found_);
      }
      Solution& solution = *resolution.solution;
      if (!options_.verify) return describe(request, solution, std::nullopt);
      Verification tried = verify(services_, client_.python(), request, solution);
      if (tried.faults.empty()) return describe(request, solution, tried);
      request.known.insert(request.known.end(), tried.faults.begin(), tried.faults.end());
      found_.rejected.insert(found_.rejected.end(), tried.reasons.begin(), tried.reasons.end());
    }
    throw InfrastructureError(
        State::error,
        fmt::format("the {} newest sets that link all failed once installed; narrow the requirements",
                    installs_limit));
  }

  std::string summary_of(const Solution& solution) const {
    const std::string building = build_needs_of(solution, services_.machine().stated);
    const bool is_unchanged = old_ && solution.changes.empty();
    if (found_.verified)
      return trim(building + (is_unchanged ? " Nothing has to change: the set was installed here, and works."
                                           : " This set was installed here, and works:"));
    if (options_.verify) return "This set links, but this machine could not try all of it:";
    if (!solution.last_resorts.empty())
      return trim(building + " No set works without a last resort. This one comes nearest; nothing was run:");
    if (is_unchanged)
      return found_.judged ? "Nothing has to change: the set meets the request, and links; nothing was run."
                           : "No change is known to be needed, but not all of the set could be judged.";
    if (!building.empty()) return building + " The rest links; nothing was built or run:";
    if (!found_.judged)
      return "Nothing is known against this set, but not all of it could be judged; nothing was run:";
    if (!found_.complete)
      return "This set links, but not all could be read, so a newer one may too; nothing was run:";
    return old_ ? "This is the smallest change that links; nothing was run:"
                : "This is the newest set that links; nothing was run:";
  }

  void describe(const Request& request, Solution& solution, const std::optional<Verification>& tried) {
    const Strings left_out = old_ ? old_->unjudged(request, solution) : Strings();
    found_.found = true;
    found_.verified = tried && tried->not_judged.empty();
    found_.judged = left_out.empty() && (tried ? found_.verified : solution.doubts.empty());
    found_.summary = summary_of(solution);
    found_.install = solution.install;
    const bool stays = old_ && solution.changes.empty() && solution.last_resorts.empty() &&
                       found_.verified == options_.verify;
    found_.command = stays || solution.install.empty()
                         ? ""
                         : installer_.command_for_all(installs_of(solution, services_.machine().stated));
    const Packages whole = whole_set(solution, old_ ? old_->packages : Packages());
    for (const Package& package : whole) found_.packages.push_back(pin_of(package));
    if (!options_.output.empty())
      found_.lock = set_file_text(options_.output, whole, solution, found_.python);
    if (old_) found_.lost = lost_support(old_->cells, solution.cells);
    for (const Strings& warnings :
         {solution.last_resorts, tried ? tried->not_judged : solution.doubts, left_out, solution.warnings,
          tried ? Strings() : name_warnings(request, solution)}) {
      for (const std::string& warning : warnings) append_once(found_.warnings, warning);
    }
    if (tried) found_.ran = tried->ran;
    found_.cells = std::move(solution.cells);
    found_.held_back = std::move(solution.held_back);
    found_.changes = std::move(solution.changes);
    // A package that a trimmed listing leaves out is most likely installed.
    std::erase_if(found_.changes, [&](const PackageChange& one) {
      return old_ && old_->is_partial && one.from.empty() && request.named(one.package) == nullptr;
    });
  }

  const CheckServices& services_;
  const FindOptions& options_;
  const std::optional<OldSet>& old_;
  Found& found_;
  IndexClient client_;
  Installer installer_;
};

/// Warns where the printed command, as it stands, would not be let in to an index.
void warn_of_command(const RequirementsFile& file, Found& found) {
  for (const std::string& address : found.command.empty() ? Strings() : file.addresses()) {
    if (const Url url(address); !url.credentials().empty())
      append_once(found.warnings,
                  fmt::format("the command leaves out the login for {}; add it, or keep it in ~/.netrc",
                              url.anonymous()));
  }
}

Unmasked<Found> find_for(const MachineSpec& machine, const FindInputs& inputs, const FindOptions& options,
                         const Listener& listener) {
  MatrixOptions places{{options}};
  places.imports = options.imports;
  places.refresh = options.refresh;
  if (!options.verify) places.missing_python = MissingPython::substitute;
  places.addresses = inputs.addresses;
  places.machine = machine;
  Services owner(places, {}, listener);
  const CheckServices services = owner.for_checks();
  if (options.verify && services.machine().foreign)
    throw BadInput("--verify installs on this machine, so it cannot go with another --platform");

  const std::optional<OldSet> old =
      inputs.start ? std::optional(read_old_set(services, *inputs.start, options)) : std::nullopt;
  const std::string python = old            ? old->python
                             : inputs.files ? python_of(services, *inputs.files, {.python = options.python})
                             : options.python.empty() ? services.pythons.default_version()
                                                      : options.python;
  const RequirementsFile file = requested_by(inputs, services, options, python);
  Found found{.warnings = file.unjudged, .python = python, .machine = services.machine().described()};
  Finder(services, options, old, found)
      .answer(request_of(file, services.machine().with_python(found.python)));
  found.judged = found.judged && file.unjudged.empty();
  warn_of_command(file, found);
  return {std::move(found), owner.secrets()};
}

/// The machine with its detected cards as if the user had named them. Empty where that changes nothing, since
/// a build that does not serve NVIDIA's only card fails anyway.
std::optional<MachineSpec> with_every_card_needed(MachineSpec machine) {
  if (std::erase(machine.detected, "gpu") == 0) return std::nullopt;
  const bool amd = is_amd(machine.gpus.front().architecture);
  machine.gpus = of_vendor(machine.gpus, amd);
  if (amd ? is_integrated(machine.gpus.front()) : machine.gpus.size() == 1) return std::nullopt;
  return machine;
}

/// Prefers a set that serves every detected card to a newer one that only warns of some.
Unmasked<Found> find_for_detected(const MachineSpec& machine, const FindInputs& inputs,
                                  const FindOptions& options, const Listener& listener) {
  std::optional<Unmasked<Found>> strict;
  if (const std::optional<MachineSpec> needed = with_every_card_needed(machine)) {
    strict = find_for(*needed, inputs, options, listener);
    strict->result.machine = detect_machine().as_stated(machine).described();
    if (strict->result.found) return std::move(*strict);
  }
  Unmasked<Found> answer = find_for(machine, inputs, options, listener);
  Found& found = answer.result;
  if (strict && !found.found) return std::move(*strict);
  for (const Cell& cell : contains(machine.detected, "gpu") ? found.cells : std::vector<Cell>()) {
    for (const Cause& warning : cell.warnings) {
      if (warning.id == CauseId::gpu_arch || warning.id == CauseId::gpu_driver)
        found.warnings.push_back(fmt::format("{}: {} {}", cell.extension, warning.summary, warning.fix));
    }
  }
  if (strict && !strict->result.complete) {
    found.complete = false;
    for (const std::string& warning : strict->result.warnings) append_once(found.warnings, warning);
  }
  return answer;
}

}  // namespace

Unmasked<Found> find_set(const FindOptions& options, const Listener& listener) {
  require_own_format(options.output);
  const FindInputs inputs = read_inputs(options, listener);
  const DetectedMachine here = detect_gpus(inputs.machine, Toolbox(options.cache), detect_machine());
  Unmasked<Found> answer = find_for_detected(here.spec, inputs, options, listener);
  for (const std::optional<Cause>& trouble : {here.driver_fault, here.driver_doubt}) {
    if (trouble) answer.result.warnings.push_back(trouble->summary + ' ' + trouble->fix);
  }
  return answer;
}

}  // namespace matrix
