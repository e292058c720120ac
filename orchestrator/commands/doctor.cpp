#include "commands/doctor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <thread>

#include "diagnose/diagnose.hpp"
#include "diagnose/explain.hpp"
#include "engine/workers.hpp"
#include "services/probe/agent.hpp"
#include "services/scan/linker.hpp"
#include "services/scan/survey.hpp"

namespace matrix {
namespace {

// Each is a whole `import torch`.
constexpr unsigned imports_at_once = 4;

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
  try {
    read_elf(path, ElfDepth::without_exports);
  } catch (const BadBinary& error) {
    throw BadInput(error.what());
  }
  const std::string real = fs::canonical(path);
  return {.package = file_name(real), .roots = {real}, .binaries = {real}};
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
  return trim(extension.package + ' ' + extension.version);
}

class Examination {
 public:
  Examination(const Toolbox& tools, const DoctorOptions& visit)
      : agent_(tools), python_(owners_python(tools, visit.python)), inspector_(tools.cache) {
    for (const std::string& path : visit.libraries) subjects_.push_back(outside_library(path));
    try {
      base_.python = agent_.python_facts(python_);
    } catch (const InfrastructureError& trouble) {
      if (trouble.state() == State::unavailable) throw BadInput(trouble.what());
      throw;
    }
    survey_ = survey(base_.python);
    if (!visit.complaint.empty()) narrow(visit.complaint);
    outside_ = subjects_.size();
    subjects_.insert(subjects_.end(), survey_.extensions.begin(), survey_.extensions.end());
    base_.torch = agent_.torch_facts(python_);
  }

  Findings run() {
    result_.examined = {fmt::format("Python {}: {}", base_.python.version, python_.executable.string())};
    for (const std::vector<Copy>& copies : survey_.copies) {
      if (copies.front().name == "torch" && base_.torch.folder.empty())
        base_.torch.folder = copies.front().path;
      const std::optional<Cause> cause = examine_copies(copies, base_.python);
      // An environment that overrides what lies behind it does what it is for.
      const bool meant =
          copies.size() > 1 &&
          is_inside(copies.front().path, fs::weakly_canonical(base_.python.site_packages).string());
      if (cause) (meant ? result_.warnings : result_.findings).push_back(*cause);
    }
    if (base_.torch.folder.empty() && contains(base_.torch.failure, "No module named 'torch'")) {
      result_.findings.push_back({.id = "torch-broken",
                                  .summary = "torch is not installed for this Python.",
                                  .evidence = {"It searches " + join(base_.python.path, ", ")},
                                  .fix = "Install torch, or name the Python that has it."});
      return result_;
    }
    result_.examined.push_back(fmt::format("torch {}: {}", base_.torch.version, base_.torch.folder));
    if (base_.torch.failure.empty()) {
      examine_subjects();
    } else {
      base_.linkage = inspect(base_);
      add(examine(base_), "");
    }
    return result_;
  }

 private:
  void narrow(const std::string& complaint) {
    const auto unnamed = [&](const FoundExtension& extension) { return !is_named(extension, complaint); };
    const bool names_one = !std::ranges::all_of(survey_.extensions, unnamed);
    // The text is anybody's, so a file that it names is read but never loaded.
    const std::string file = binary_named_in(complaint);
    if (!names_one && is_elf(file) && !contains(file, "/torch/")) {
      subjects_.push_back(outside_library(file));
      subjects_.back().modules = {"torch"};
    }
    if (names_one || !subjects_.empty()) std::erase_if(survey_.extensions, unnamed);
  }

  Linkage inspect(const Evidence& evidence) {
    return inspector_.inspect(evidence, split(lookup(python_.env, "LD_LIBRARY_PATH"), ':'));
  }

  Findings examine_subject(const FoundExtension& subject, bool outside) {
    Evidence evidence = base_;
    evidence.package = subject.package;
    evidence.version = subject.version;
    evidence.declared_torch = subject.declared_torch;
    evidence.roots = subject.roots;
    evidence.binaries = subject.binaries;
    if (!subject.modules.empty()) {
      agent_.probe(python_, "", {{.name = "import", .targets = subject.modules}}, evidence);
    } else if (outside) {
      agent_.probe(python_, "", {{.name = "load", .kind = ProbeKind::load, .targets = subject.binaries}},
                   evidence);
    }
    for (const ProbeEvidence& probe : evidence.probes) {
      if (probe.ending == Ending::killed)
        throw InfrastructureError(State::error, label_of(subject) + ": " + probe.actual);
    }
    evidence.linkage = inspect(evidence);
    return examine(evidence);
  }

  void examine_subjects() {
    std::vector<Findings> results(subjects_.size());
    std::vector<Task> tasks;
    tasks.reserve(subjects_.size());
    for (std::size_t i = 0; i < subjects_.size(); ++i) {
      tasks.push_back({.lane = Lane::core, .work = [&, i](int /*cores*/) {
                         results[i] = examine_subject(subjects_[i], i < outside_);
                         return std::string();
                       }});
    }
    const unsigned cores = std::clamp(std::thread::hardware_concurrency(), 1U, imports_at_once);
    run_tasks(tasks, {.cores = static_cast<int>(cores)}, [](const Event&) {});
    for (std::size_t i = 0; i < subjects_.size(); ++i) {
      const FoundExtension& subject = subjects_[i];
      std::string tried = i < outside_ ? ", and loaded" : "";
      if (!subject.modules.empty()) tried = ", and import " + join(subject.modules, ", ");
      result_.examined.push_back(fmt::format("{}: {} ({} read{})", label_of(subject), subject.roots.front(),
                                             counted(subject.binaries.size(), "file"), tried));
      add(std::move(results[i]), label_of(subject) + ": ");
    }
    std::ranges::stable_partition(result_.findings, [](const Cause& cause) { return cause.id != "unknown"; });
  }

  void add(Findings more, const std::string& label) {
    for (const auto list : {&Findings::findings, &Findings::warnings}) {
      for (Cause& cause : more.*list) {
        cause.summary.insert(0, label);
        (result_.*list).push_back(std::move(cause));
      }
    }
  }

  Agent agent_;
  Python python_;
  Inspector inspector_;
  Evidence base_;
  Survey survey_;
  std::vector<FoundExtension> subjects_;  ///< First those from outside the environment.
  std::size_t outside_ = 0;
  Findings result_;
};

}  // namespace

Findings examine_environment(const Toolbox& tools, const DoctorOptions& visit) {
  return Examination(tools, visit).run();
}

}  // namespace matrix
