#include "commands/find/find.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commands/find/no_set.hpp"
#include "commands/find/verify.hpp"
#include "gpu/coverage.hpp"
#include "gpu/names.hpp"
#include "services/host/gpus.hpp"
#include "services/host/machine.hpp"
#include "services/project_files/lock_file.hpp"
#include "session/services.hpp"

namespace matrix {
namespace {

constexpr int installs_limit = 10;

RequirementsFile read_requested(const FindOptions& options) {
  RequirementsFile file;
  file.take(own_pip_settings());
  for (const std::string& text : options.requirements) {
    if (matches_any({"*.txt", "*.in"}, text) && fs::is_regular_file(text))
      throw BadInput("to take the requirements of a file, put -r before it: -r " + text);
    file.add(text, "the command line");
  }
  for (const std::string& path : options.files) {
    if (LockFile::is_lock(path))
      throw BadInput(path + " is a lock, which leaves nothing to choose; `matrix check -r` judges it");
    file.read(path, own_environment());
  }
  if (file.lines.empty())
    throw BadInput(
        join({"name the packages that you want, or with -r a file of them", join(file.unjudged, "\n")},
             file.unjudged.empty() ? "" : "\n"));
  for (const auto& [given, places] : {std::pair(&options.indexes, &file.indexes.urls),
                                      std::pair(&options.find_links, &file.indexes.find_links)}) {
    for (const std::string& place : *given) {
      if (!contains(place, "://") && !fs::exists(place)) throw BadInput("there is no " + place);
      append_once(*places, contains(place, "://") ? place : fs::absolute(place).string());
    }
  }
  return file;
}

/// Merges the lines into one requirement for each package name.
Request request_of(const RequirementsFile& file, const Platform& platform) {
  Request request{.constraints = file.constraints, .indexes = file.indexes};
  request.indexes.prereleases = file.prereleases;
  for (const RequirementsFile::Line& line : file.lines) {
    const Requirement& one = line.requirement;
    if (one.marker.holds(platform) == false) continue;
    const auto known = std::ranges::find(request.packages, one.name, &Requirement::name);
    if (one.name != "torch" && known == request.packages.end()) {
      request.packages.push_back(one);
      continue;
    }
    Requirement& requested = one.name == "torch" ? request.torch : *known;
    const std::string text = trim(one.text.substr(0, one.text.find(';')));
    Strings extras = requested.extras;
    for (const std::string& extra : one.extras) append_once(extras, extra);
    if (requested.url.empty() && (requested.specifier.text().empty() || !one.url.empty())) {
      requested = one;
    } else if (requested.url.empty()) {
      requested = Requirement::lenient(
          fmt::format("{}{}{}", text, one.specifier.text().empty() ? "" : ",", requested.specifier.text()));
    }
    if (extras != requested.extras)
      requested = Requirement::lenient(
          fmt::format("{}[{}]{}", requested.name, join(extras, ","),
                      requested.url.empty() ? requested.specifier.text() : " @ " + requested.url));
  }
  return request;
}

class Finder {
 public:
  Finder(const CheckServices& services, const FindOptions& options, Found& found)
      : services_(services),
        options_(options),
        found_(found),
        client_(services, services.pythons.get(found.python)),
        installer_(
            options.installer.empty()
                ? installer_on_path(services.tools)
                : Installer{options.installer == "uv" ? Installer::Program::uv : Installer::Program::pip}) {}

  void answer(Request request) {
    try {
      if (choose_indexes(request)) look(request);
    } catch (const InfrastructureError& trouble) {
      found_.complete = false;
      found_.summary = fmt::format("The search could not be finished: {}", trouble.what());
    }
    for (const Strings* gaps : {&client_.unreachable(), &search_.checker().unread()}) {
      append(found_.warnings, *gaps);
      found_.complete = found_.complete && gaps->empty();
    }
  }

 private:
  bool choose_indexes(Request& request) {
    const std::optional<Indexes> reached = client_.reachable(
        request.indexes, request.packages.empty() ? "torch" : request.packages.front().name);
    if (!reached) {
      found_.summary = "No index answered.";
      return false;
    }
    request.indexes = *reached;
    const std::string version = request.torch.specifier.pinned();
    if (!variant_of(version).empty() && client_.releases(request.torch, request.indexes).at(0) == nullptr)
      request.indexes = client_.with_variant(request.indexes, variant_of(version), contains(version, ".dev"))
                            .value_or(request.indexes);
    return true;
  }

  void look(const Request& request) {
    if (explain_absent(services_, client_, search_, request, installer_, found_)) return;
    for (int installs = 0; installs < installs_limit; ++installs) {
      Resolution resolution = search_.best(request);
      found_.rejected = std::move(resolution.rejected);
      if (!resolution.solution) return explain_conflict(services_, search_, request, installer_, found_);
      Solution& solution = *resolution.solution;
      const Verification tried = options_.verify
                                     ? verify(services_, client_.python(), solution, search_.known_failures)
                                     : Verification();
      if (tried.failed) continue;
      found_.found = true;
      found_.verified = options_.verify && tried.not_judged.empty();
      append(found_.warnings, tried.not_judged);
      const bool saw_all = client_.unreachable().empty() && search_.checker().unread().empty();
      found_.summary =
          found_.verified   ? "This set was installed here, and works:"
          : options_.verify ? "This set links, but this machine could not try all of it:"
          : solution.fit != Compatibility::compatible
              ? "No set is known to link as it is. This one comes nearest:"
          : saw_all ? "This is the newest set that links; nothing was run:"
                    : "This set links, but not all could be read, so a newer one may too; nothing was run:";
      found_.install = solution.install;
      found_.command = installer_.command({solution.install, options_of(solution.indexes)});
      found_.cells = std::move(solution.cells);
      return append(found_.warnings, solution.warnings);
    }
    throw InfrastructureError(
        State::error,
        fmt::format("the {} newest sets that link all failed once installed; narrow the requirements",
                    installs_limit));
  }

  const CheckServices& services_;
  const FindOptions& options_;
  Found& found_;
  IndexClient client_;
  SetSearch search_{services_, client_};
  Installer installer_;
};

/// Warns where the printed command, as it stands, would not install the files that were judged.
void warn_of_command(const RequirementsFile& file, Found& found) {
  for (const std::string& requirement : found.install) {
    const std::string name = required_name(requirement);
    if (const std::string where = file.must_build(name); !where.empty())
      found.warnings.push_back(
          fmt::format("{} has {} built from its source, but its wheel was judged", where, name));
  }
  for (const std::string& address : found.command.empty() ? Strings() : file.addresses()) {
    if (const Url url(address); !url.credentials().empty())
      append_once(found.warnings,
                  fmt::format("the command leaves out the login for {}; add it, or keep it in ~/.netrc",
                              url.anonymous()));
  }
}

Unmasked<Found> find_for(const MachineSpec& machine, const RequirementsFile& file, const FindOptions& options,
                         const Listener& listener) {
  MatrixOptions places{{options}};
  places.refresh = options.refresh;
  if (!options.verify) places.missing_python = MissingPython::substitute;
  places.addresses = file.addresses();
  places.machine = machine;
  Services owner(places, {}, listener);
  const CheckServices services = owner.for_checks();
  if (options.verify && services.machine().foreign)
    throw BadInput("--verify installs on this machine, so it cannot go with another --platform");

  Found found{.warnings = file.unjudged,
              .python = options.python.empty() ? services.pythons.default_version() : options.python,
              .machine = services.machine().described()};
  Finder(services, options, found).answer(request_of(file, services.machine().with_python(found.python)));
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
Unmasked<Found> find_for_detected(const MachineSpec& machine, const RequirementsFile& file,
                                  const FindOptions& options, const Listener& listener) {
  std::optional<Unmasked<Found>> strict;
  if (const std::optional<MachineSpec> needed = with_every_card_needed(machine)) {
    strict = find_for(*needed, file, options, listener);
    strict->result.machine = detect_machine().as_stated(machine).described();
    if (strict->result.found) return std::move(*strict);
  }
  Unmasked<Found> answer = find_for(machine, file, options, listener);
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
  const RequirementsFile file = read_requested(options);
  const DetectedMachine here =
      detect_gpus(read_machine(options.machine_words), Toolbox(options.cache), detect_machine());
  Unmasked<Found> answer = find_for_detected(here.spec, file, options, listener);
  for (const std::optional<Cause>& trouble : {here.driver_fault, here.driver_doubt}) {
    if (trouble) answer.result.warnings.push_back(trouble->summary + ' ' + trouble->fix);
  }
  return answer;
}

}  // namespace matrix
