#include "analysis/environment/examination.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <thread>
#include <utility>

#include "analysis/environment/python_subjects.hpp"
#include "diagnose/explain.hpp"
#include "diagnose/judge.hpp"
#include "diagnose/rules/rules.hpp"
#include "engine/workers.hpp"
#include "services/host/capacity.hpp"
#include "services/host/machine.hpp"
#include "services/probe/agent.hpp"
#include "services/scan/environment.hpp"
#include "services/scan/files.hpp"
#include "services/scan/python_folders.hpp"

namespace matrix {
namespace {

// Each is a whole `import torch`.
constexpr int imports_at_once = 4;
constexpr const char* autoload_variable = "TORCH_DEVICE_BACKEND_AUTOLOAD";

Python owners_python(const Toolbox& tools, const std::string& given) {
  fs::path executable = fs::is_directory(given) ? fs::path(given) / "bin/python" : fs::path(given);
  if (!contains(executable.string(), "/")) {
    const std::string path = lookup(tools.own, "PATH");
    executable = find_program(given.empty() ? "python" : given, path);
    if (executable.empty() && given.empty()) executable = find_program("python3", path);
  }
  if (!fs::exists(executable)) {
    throw BadInput(given.empty() ? "there is no python on PATH; name one" : "there is no Python at " + given);
  }
  // Not the canonical path: a virtual environment's interpreter is a link out of it.
  Python python{fs::absolute(executable), overlaid(tools.own, {{"PYTHONDONTWRITEBYTECODE", "1"}})};
  // The agent runs in a folder of its own, where relative entries would mean something else.
  for (const char* name : {"PYTHONPATH", "LD_LIBRARY_PATH"}) {
    Strings folders = split(lookup(python.env, name), ':');
    for (std::string& folder : folders) folder = fs::absolute(folder.empty() ? "." : folder);
    if (!folders.empty()) python.env[name] = join(folders, ":");
  }
  return python;
}

FoundExtension outside_library(const std::string& path) {
  if (fs::is_directory(path)) throw BadInput(path + " is a folder, not a library");
  FoundExtension library{scan_extension(path)};
  library.metadata.name = file_name(library.binaries.front());
  return library;
}

/// Whether the text has the name of one of the extension's packages as a word.
bool is_named(const FoundExtension& extension, std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; }, ' ');
  return std::ranges::any_of(extension.roots, [words = split(text, ' ')](const std::string& root) {
    const std::string name = file_name(root);
    return contains(words, name.substr(0, name.find('.')));
  });
}

std::string label_of(const FoundExtension& extension) {
  return trim(extension.metadata.name + ' ' + extension.metadata.version);
}

using Subjects = std::vector<const FoundExtension*>;

class EnvironmentExaminer {
 public:
  EnvironmentExaminer(const Toolbox& tools, Analyzer& analyzer, const ExaminationOptions& options)
      : options_(options), agent_(tools), python_(owners_python(tools, options.python)), analyzer_(analyzer) {
    machine_.stated = options.machine;
    for (const std::string& path : options.libraries) subjects_.push_back(outside_library(path));
    try {
      base_.python = agent_.python_facts(python_);
    } catch (const InfrastructureError& trouble) {
      if (trouble.state() == State::unavailable) throw BadInput(trouble.what());
      throw;
    }
    survey_ = scan_environment(base_.python, options.imported);
    installed_ = installed_distributions(base_.python.path);
    add_python_subjects(analyzer_.imports(), installed_, survey_.extensions);
    report_.torch_from_conda = survey_.torch_from_conda;
    if (!options.error_text.empty()) narrow(options.error_text);
    outside_ = subjects_.size();
    subjects_.insert(subjects_.end(), survey_.extensions.begin(), survey_.extensions.end());
    as_task(0, "importing torch", [&] { base_.torch = agent_.torch_facts(python_); });
    if (!base_.torch.failure.empty() && !base_.torch.absent) try_without_plugins();
    for (const FoundExtension& subject : subjects_) base_.packages.push_back(&subject);
    for (const std::string& folder : split(lookup(python_.env, "LD_LIBRARY_PATH"), ':')) {
      std::error_code absent;
      const fs::path real = fs::canonical(folder, absent);
      if (!absent) base_.library_path.push_back(real);
    }
  }

  EnvironmentReport run() {
    report_.interpreter = python_.executable;
    report_.python = base_.python;
    result_.examined = {fmt::format("Python {}: {}", base_.python.version, python_.executable.string())};
    result_.machine = machine_.as_stated(machine_.stated).described();
    for (const std::vector<InstalledCopy>& copies : survey_.copies) {
      if (copies.front().name == "torch" && base_.torch.folder.empty())
        base_.torch.folder = copies.front().path;
      const std::optional<Cause> cause = rules::shadowed_copies(copies, base_.python);
      // An environment that overrides what lies behind it does what it is for.
      const bool meant =
          copies.size() > 1 &&
          is_inside(copies.front().path, fs::weakly_canonical(base_.python.site_packages).string());
      if (cause) (meant ? result_.warnings : result_.findings).push_back(*cause);
    }
    if (base_.torch.folder.empty() && base_.torch.absent) {
      result_.findings.push_back({.id = CauseId::torch_broken,
                                  .summary = "torch is not installed for this Python.",
                                  .evidence = {"It searches " + join(base_.python.path, ", ")},
                                  .fix = "Install torch, or name the Python that has it."});
      return std::move(report_);
    }
    result_.examined.push_back(fmt::format("torch {}: {}", base_.torch.version, base_.torch.folder));
    const FoundExtension torch{{{"torch", base_.torch.version}}};
    const Verdict of_torch = report_.packages.emplace_back(examine(torch, false, read(torch))).verdict;
    if (of_torch.state == State::error) throw InfrastructureError(State::error, "torch: " + of_torch.detail);
    add(of_torch, "");
    for (const auto* causes : {&of_torch.causes, &of_torch.warnings}) {
      for (const Cause& cause : *causes) said_of_torch_.push_back(cause.summary);
    }
    base_.torch.failure.empty() ? examine_subjects() : read_subjects();
    if (!plugin_failure_.empty()) blame_plugins();
    return std::move(report_);
  }

 private:
  /// Does the work while the listener shows `label`.
  void as_task(std::size_t number, const std::string& label, const std::function<void()>& work) const {
    options_.listener({Event::Kind::started, number, label});
    work();
    options_.listener({Event::Kind::finished, number});
  }

  void for_each_subject(std::string_view doing, int at_once,
                        const std::function<void(std::size_t)>& work) const {
    for_each_index(subjects_.size(), at_once, [&](std::size_t i) {
      as_task(i, fmt::format("{} {} ({} of {})", doing, label_of(subjects_[i]), i + 1, subjects_.size()),
              [&] { work(i); });
    });
  }

  /// If torch imports once it is told to load no plug-ins, the rest is examined that way.
  void try_without_plugins() {
    Python without = python_;
    without.env[autoload_variable] = "0";
    TorchFacts torch = agent_.torch_facts(without);
    if (!torch.failure.empty()) return;
    plugin_failure_ = std::exchange(base_.torch, std::move(torch)).failure;
    python_ = std::move(without);
  }

  /// Says that `import torch` fails, in the findings of each plug-in that has some, or else in a finding of
  /// its own.
  void blame_plugins() {
    const std::string way_round =
        fmt::format("With {}=0, torch imports without its plug-ins.", autoload_variable);
    Strings plugins;
    bool blamed = false;
    for (const FoundExtension& subject : subjects_) {
      if (!subject.is_plugin) continue;
      plugins.push_back(label_of(subject));
      for (const PackageReport& package : report_.packages) {
        if (package.evidence.package != subject.metadata.name || package.findings == 0) continue;
        Cause& cause = result_.findings[package.first_finding];
        cause.summary += " It is a plug-in of torch, so `import torch` fails too.";
        cause.evidence.push_back(way_round);
        blamed = true;
      }
    }
    if (blamed) return;
    result_.findings.push_back({.id = CauseId::torch_broken,
                                .summary = fmt::format("`import torch` fails in a plug-in that it loads{}{}.",
                                                       plugins.empty() ? "" : ": ", listed(plugins)),
                                .evidence = lines(last_lines(plugin_failure_, 3)),
                                .fix = "Upgrade or uninstall that plug-in. " + way_round});
  }

  void narrow(const std::string& error_text) {
    // Such an error names one package, and is as much the doing of another.
    if (!lines_with(error_text, rules::registration_complaints).empty() || contains(error_text, "static TLS"))
      return;
    const auto unnamed = [&](const FoundExtension& extension) { return !is_named(extension, error_text); };
    const bool names_one = !std::ranges::all_of(survey_.extensions, unnamed);
    // The text is anybody's, so a file that it names is read but never loaded.
    const std::string file = binary_named_in(error_text);
    if (!names_one && is_elf(file) && !contains(file, "/torch/")) {
      subjects_.push_back(outside_library(file));
      subjects_.back().modules = {"torch"};
    }
    if (names_one || !subjects_.empty()) std::erase_if(survey_.extensions, unnamed);
  }

  /// The evidence of a package before anything is run, with what its imports show on paper.
  Evidence read(const FoundExtension& subject) const {
    // The user's own code is never run.
    Evidence evidence =
        describe(base_, subject, machine_, subject.python.is_users_code ? Depth::linked : Depth::imported);
    if (subject.statements.empty() && !subject.python.is_users_code) return evidence;
    PackageSet set = base_;
    set.packages.clear();
    for (const PackageFacts& package : installed_) set.packages.push_back(&package);
    Strings variables;
    std::ranges::copy(python_.env | std::views::keys, std::back_inserter(variables));
    evidence.imports = analyzer_.imports().follow(set, subject, subject.statements,
                                                  machine_.with_python(base_.python.version), variables);
    // An import that runs says more than one that could not be followed.
    if (!subject.python.is_users_code) evidence.imports->unjudged.clear();
    return evidence;
  }

  /// Imports in one process all the packages without binaries that show no fault on paper. If that passes, it
  /// stands for the import of each.
  void import_pure_packages(std::vector<Evidence>& evidence) {
    const auto is_sound = [&](std::size_t i) {
      return subjects_[i].binaries.empty() && !subjects_[i].is_plugin && !subjects_[i].modules.empty() &&
             evidence[i].imports &&
             std::ranges::count(evidence[i].imports->faults, ImportFault::Reach::certain,
                                &ImportFault::reach) == 0;
    };
    Strings modules;
    for (std::size_t i = 0; i < subjects_.size(); ++i) {
      if (is_sound(i)) append(modules, subjects_[i].modules);
    }
    if (modules.size() < 2 || !analyzer_.imports().statements().empty()) return;
    Evidence together = describe(base_, {}, machine_, Depth::imported);
    agent_.probe(python_, "", {{.name = "import", .targets = modules}}, together);
    for (std::size_t i = 0; i < subjects_.size() && together.probes.front().passed; ++i) {
      if (is_sound(i)) evidence[i].probes = together.probes;
    }
  }

  PackageReport examine(const FoundExtension& subject, bool outside, Evidence evidence) {
    if (!evidence.probes.empty()) {
      // The package has been imported together with others.
    } else if (!analyzer_.imports().statements().empty() && !subject.statements.empty()) {
      std::vector<Probe> probes;
      probes.reserve(subject.statements.size());
      for (const imports::Statement& one : subject.statements)
        probes.push_back({.name = one.text, .kind = ProbeKind::code, .code = one.text});
      agent_.probe(python_, "", probes, evidence);
    } else if (const auto recipe = options_.recipes.find(normal_name(subject.metadata.name));
               recipe != options_.recipes.end() && !subject.binaries.empty()) {
      evidence.depth = Depth::probed;
      evidence.optional = recipe->second.optional;
      agent_.probe(python_, recipe->second.prelude, recipe->second.probes, evidence);
    } else if (!subject.modules.empty()) {
      agent_.probe(python_, "", {{.name = "import", .targets = subject.modules}}, evidence);
    } else if (outside) {
      agent_.probe(python_, "", {{.name = "load", .kind = ProbeKind::load, .targets = subject.binaries}},
                   evidence);
    }
    Analysis result = analyzer_.analyze(base_, subject, machine_, std::move(evidence));
    return {.evidence = std::move(result.evidence),
            .verdict = std::move(result.verdict),
            .published = subject.published};
  }

  /// Nothing can be imported beside a torch that does not import, but the files still show which extensions
  /// were built for another.
  void read_subjects() {
    PackageSet set = base_;
    try {
      set.torch = scan_torch(base_.torch.folder).torch;
    } catch (const std::runtime_error&) {
      return;  // torch's own finding says what is wrong with its files.
    }
    set.torch.version = base_.torch.version;
    for (const FoundExtension& subject : subjects_) {
      if (subject.binaries.empty()) continue;
      Analysis result =
          analyzer_.analyze(set, subject, machine_, describe(set, subject, machine_, Depth::linked));
      std::erase_if(result.verdict.causes,
                    [](const Cause& one) { return !traits_of(one.id).cured_by_torch; });
      result_.examined.push_back(fmt::format("{}: {} ({} read)", label_of(subject), subject.roots.front(),
                                             counted(subject.binaries.size(), "file")));
      const std::size_t before = result_.findings.size();
      add({.causes = result.verdict.causes}, label_of(subject) + ": ");
      report_.packages.push_back({std::move(result.evidence), std::move(result.verdict), subject.published,
                                  before, result_.findings.size() - before});
    }
  }

  /// A package that came with another one may be an optional part of that, such as an adapter for a library
  /// that is not installed. Its absent modules are warnings, unless the user asked about its import. Where
  /// they matter, the other package's import fails too.
  Verdict as_reported(const FoundExtension& subject, Verdict verdict) const {
    const Platform platform = machine_.with_python(base_.python.version);
    const auto requires_it = [&](const PackageFacts& one) {
      return one.metadata.needs(normal_name(subject.metadata.name), platform);
    };
    const auto is_absence = [](const Cause& cause) { return cause.id == CauseId::missing_module; };
    if (verdict.state != State::fail || !subject.binaries.empty() || subject.is_plugin ||
        !options_.error_text.empty() || !analyzer_.imports().statements().empty() ||
        !std::ranges::all_of(verdict.causes, is_absence) || std::ranges::none_of(installed_, requires_it))
      return verdict;
    verdict.warnings.insert(verdict.warnings.begin(), verdict.causes.begin(), verdict.causes.end());
    return {.state = State::links, .warnings = std::move(verdict.warnings)};
  }

  void examine_subjects() {
    std::vector<PackageReport> results(subjects_.size());
    std::vector<Evidence> evidence(subjects_.size());
    for_each_subject("reading", machine_capacity(0).cores,
                     [&](std::size_t i) { evidence[i] = read(subjects_[i]); });
    as_task(0, "importing the packages without binaries", [&] { import_pure_packages(evidence); });
    for_each_subject("importing", std::min(machine_capacity(0).cores, imports_at_once), [&](std::size_t i) {
      try {
        results[i] = examine(subjects_[i], i < outside_, std::move(evidence[i]));
      } catch (...) {
        results[i].verdict = judge({.obstacle = current_obstacle()});
      }
    });
    Subjects working;
    for (std::size_t i = 0; i < subjects_.size(); ++i) {
      const FoundExtension& subject = subjects_[i];
      if ((results[i].verdict.state == State::links || results[i].verdict.state == State::pass) &&
          !subject.modules.empty() && (!subject.binaries.empty() || subject.is_plugin))
        working.push_back(&subject);
      std::string tried = i < outside_ ? ", and loaded" : "";
      if (!subject.modules.empty()) tried = ", and import " + join(subject.modules, ", ");
      result_.examined.push_back(fmt::format("{}: {} ({} read{})", label_of(subject),
                                             subject.roots.empty() ? "its Python" : subject.roots.front(),
                                             counted(subject.binaries.size(), "file"), tried));
      if (const std::optional<ImportEvidence>& imports = results[i].evidence.imports) {
        for (const std::string& line : imports->not_followed)
          append_once(result_.examined, "not followed: " + line);
      }
      if (results[i].verdict.state == State::error ||
          (subject.python.is_users_code && results[i].verdict.state == State::unknown))
        result_.not_judged.push_back(label_of(subject) + ": " + results[i].verdict.detail);
      const std::size_t before = result_.findings.size();
      add(as_reported(subject, results[i].verdict), label_of(subject) + ": ");
      results[i].first_finding = before;
      results[i].findings = result_.findings.size() - before;
      report_.packages.push_back(std::move(results[i]));
    }
    try {
      if (working.size() > 1)
        as_task(0, "importing the extensions together", [&] { examine_together(working); });
    } catch (...) {
      result_.not_judged.push_back("importing all together: " + current_obstacle().reason);
    }
  }

  /// Why these extensions, each of which imports alone, fail in one process; empty if they import together.
  std::optional<Cause> clash_of(const Subjects& subjects) {
    FoundExtension all;
    for (const FoundExtension* subject : subjects) {
      append(all.roots, subject->roots);
      append(all.binaries, subject->binaries);
      for (const std::string& module : subject->modules) append_once(all.modules, module);
    }
    Evidence evidence = describe(base_, all, machine_, Depth::imported);
    agent_.probe(python_, "", {{.name = "import", .targets = all.modules}}, evidence);
    const auto has_no_room = [](const FailedLoad& load) { return contains(load.error, "static TLS"); };
    if (evidence.probes.front().passed && std::ranges::none_of(evidence.failed_loads, has_no_room))
      return std::nullopt;
    const Verdict verdict = analyzer_.analyze(base_, all, machine_, std::move(evidence)).verdict;
    if (verdict.state == State::error) throw InfrastructureError(State::error, verdict.detail);
    return verdict.causes.empty() ? std::nullopt : std::optional(verdict.causes.front());
  }

  /// Finds the first extension that fails after those before it, and then the fewest earlier ones that make
  /// it fail.
  void examine_together(Subjects subjects) {
    result_.examined.push_back(fmt::format("the {} that import, together", subjects.size()));
    for (std::optional<Cause> cause; subjects.size() > 1 && (cause = clash_of(subjects));) {
      const auto last = std::ranges::partition_point(
          subjects.begin() + 1, subjects.end() - 1,
          [&](const FoundExtension*& one) { return !clash_of({subjects.data(), &one + 1}); });
      Subjects fewest(subjects.begin(), last + 1);
      for (std::size_t place = 0; fewest.size() > 2 && place + 1 < fewest.size();) {
        Subjects fewer = fewest;
        fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(place));
        if (clash_of(fewer)) {
          fewest = std::move(fewer);
        } else {
          ++place;
        }
      }
      if (fewest.size() < subjects.size()) cause = clash_of(fewest).value_or(*cause);
      Strings names;
      std::ranges::transform(fewest, std::back_inserter(names),
                             [](const FoundExtension* one) { return label_of(*one); });
      add({.causes = {*cause}}, listed(names) + " each import alone, but not together: ");
      report_.packages.push_back(
          {describe(base_, **last, machine_, Depth::imported), {.state = State::fail, .causes = {*cause}}});
      subjects.erase(last);
    }
  }

  void add(Verdict verdict, const std::string& label) {
    for (const auto& [from, to] :
         {std::pair(&verdict.causes, &result_.findings), std::pair(&verdict.warnings, &result_.warnings)}) {
      for (Cause& cause : *from) {
        if (contains(said_of_torch_, cause.summary)) continue;
        cause.summary.insert(0, label);
        to->push_back(std::move(cause));
      }
    }
  }

  const ExaminationOptions& options_;
  Agent agent_;
  Python python_;
  Machine machine_ = detect_machine();
  Analyzer& analyzer_;
  PackageSet base_;
  EnvironmentScan survey_;
  std::vector<PackageFacts> installed_;
  std::vector<FoundExtension> subjects_;  ///< First those from outside the environment.
  std::size_t outside_ = 0;
  std::string plugin_failure_;  ///< The error of `import torch`, if torch imports without its plug-ins.
  Strings said_of_torch_;       ///< torch's own faults, which are not repeated for each extension.
  EnvironmentReport report_;
  Findings& result_ = report_.findings;
};

}  // namespace

EnvironmentReport examine_packages(const Toolbox& tools, Analyzer& analyzer,
                                   const ExaminationOptions& options) {
  return EnvironmentExaminer(tools, analyzer, options).run();
}

}  // namespace matrix
