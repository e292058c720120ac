#include "services/probe/agent.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <set>
#include <utility>

#include "model/agent.hpp"
#include "model/json.hpp"
#include "services/probe/pytest_settings.hpp"
#include "services/tools/shortage.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

constexpr std::size_t output_limit = 8000;
constexpr std::size_t report_limit = 500'000'000;

/// The agent cannot report its own end, which belongs to the probe that loaded the extension into it.
void blame(ProbeEvidence& probe, const Outcome& outcome, double timeout) {
  const std::string when = probe.passed ? ", as the interpreter ended" : "";
  probe.passed = false;
  if (outcome.timed_out || outcome.signal == SIGALRM) {
    probe.ending = ProbeEnding::timed_out;
    probe.actual = fmt::format("no end within {:g}s{}", timeout, when);
  } else if (outcome.signal == SIGKILL || outcome.signal == SIGTERM || outcome.signal == SIGHUP) {
    probe.ending = ProbeEnding::killed;
    probe.actual = fmt::format("killed by {}, as when memory runs out", signal_name(outcome.signal));
  } else if (outcome.signal != 0) {
    probe.ending = ProbeEnding::crashed;
    probe.signal = outcome.signal;
    probe.actual = fmt::format("crashed with {}{}", signal_name(outcome.signal), when);
  } else {
    probe.ending = ProbeEnding::exited;
    probe.actual = fmt::format("left the interpreter with exit status {}{}", outcome.status, when);
  }
}

/// Adds the agent's messages to the evidence. True if it got to its end.
bool read_report(const std::string& report, Evidence& evidence) {
  bool done = false;
  std::set<std::string> entered;
  std::set<std::string> loaded;
  for (const std::string& line : lines(report.substr(0, report.rfind('\n') + 1))) {
    auto message = from_json_text<AgentMessage>(line);
    for (ProbeEvidence& probe : evidence.probes) {
      if (message.probe && message.probe->name == probe.name) probe = *message.probe;
    }
    for (FailedLoad& load : message.failed_loads) {
      const auto same = [&](const FailedLoad& known) {
        return known.path == load.path && known.error == load.error;
      };
      if (std::ranges::none_of(evidence.failed_loads, same)) evidence.failed_loads.push_back(std::move(load));
    }
    entered.insert(message.entered.begin(), message.entered.end());
    loaded.insert(message.loaded.begin(), message.loaded.end());
    for (const std::string& path : message.gil_enablers) append_once(evidence.gil_enablers, path);
    evidence.modules.merge(message.modules);
    if (message.obstacle) evidence.obstacle = message.obstacle;
    done = done || message.done;
  }
  for (const std::string& library : evidence.torch.libraries) {
    if (!contains(evidence.binaries, library)) loaded.erase(library);
  }
  evidence.entered.assign(entered.begin(), entered.end());
  evidence.loaded.assign(loaded.begin(), loaded.end());
  return done;
}

/// Masks a test's parameters. The rest of its name is in the project's source, and identifies the test.
std::string masked_test(const Secrets& secrets, const std::string& test) {
  const std::size_t parameters = std::min(test.find('['), test.size());
  return parameters == test.size() ? test
                                   : test.substr(0, parameters) + secrets.mask(test.substr(parameters));
}

/// Masks what a probe said before anything shortens it, and so leaves the start of a secret.
void mask_probe(const Secrets& secrets, ProbeEvidence& probe) {
  for (std::string* text : {&probe.actual, &probe.output, &probe.other_failure}) *text = secrets.mask(*text);
  if (probe.raised) probe.raised->message = secrets.mask(probe.raised->message);
  for (std::string& test : probe.failed_tests) test = masked_test(secrets, test);
  for (auto& [test, outcome] : std::exchange(probe.tests, {})) {
    if (std::string& known = probe.tests[masked_test(secrets, test)]; known != "failed") known = outcome;
  }
}

}  // namespace

Agent::Agent(const Toolbox& tools) : tools_(tools), key_("agents", 1) {
  for (const auto& [name, text] : agent_files()) key_.add(name, sha256(text));
}

Outcome Agent::run(const Python& python, const std::string& mode, const fs::path& file, double timeout) {
  const Entry& agent = folder_.get(0, [&] {
    return tools_.cache.obtain(key_, [](const fs::path& folder) {
      for (const auto& [name, text] : agent_files()) write_file(folder / name, text);
    });
  });
  const fs::path folder = file.parent_path() / "work";
  fs::create_directory(folder);
  Outcome outcome =
      tools_.runner.run({.words = {python.executable, "-u", agent.path / "matrix_agent.py", mode, file},
                         .env = python.env,
                         .folder = folder,
                         .log = python.log,
                         .timeout = timeout,
                         .overlay = python.overlay,
                         .trace = python.trace});
  // Without its files, or room for its report, the agent fails in ways that look like the extension's.
  if (!fs::exists(agent.path / Cache::complete_mark) || !fs::exists(folder.parent_path())) {
    throw InfrastructureError(State::error, "the cache was deleted during the run");
  }
  if (!outcome.ok()) agent.require_intact();
  return outcome;
}

void Agent::add_hook(const fs::path& site_packages) {
  const fs::path file = site_packages / "matrix-probes.pth";
  fs::remove(file);
  stop_pytest_search_at(site_packages);
  // Python runs the lines of a .pth file that start with "import", one at a time.
  std::string code(agent_files().at("matrix_start.py"));
  code = replace_all(replace_all(replace_all(std::move(code), "\\", "\\\\"), "'", "\\'"), "\n", "\\n");
  write_file(file, fmt::format("import sys; exec('{}', {{}})\n", code));
}

PythonFacts Agent::python_facts(const Python& python) {
  const Entry scratch = tools_.cache.scratch();
  const Outcome outcome = run(python, "python", scratch.path / "facts.json", 60);
  if (!outcome.ok() || !fs::exists(scratch.path / "facts.json")) {
    rule_out_shortage(tools_, outcome);
    throw InfrastructureError(State::unavailable, fmt::format("{} does not run as Python 3.7 or later: {} {}",
                                                              python.executable.string(), outcome.describe(),
                                                              last_lines(outcome.tail, 1)));
  }
  return from_json_text<PythonFacts>(read_file(scratch.path / "facts.json"));
}

TorchFacts Agent::torch_facts(const Python& python) {
  const Entry scratch = tools_.cache.scratch();
  Outcome outcome = run(python, "torch", scratch.path / "facts.json", 600);
  if (outcome.timed_out)
    throw InfrastructureError(State::error, "import torch was cut short: " + outcome.describe());
  if (!outcome.ok()) rule_out_shortage(tools_, outcome);
  TorchFacts facts{.failure = fmt::format("{}\nthe interpreter ended with {}", last_lines(outcome.tail, 20),
                                          outcome.describe())};
  if (fs::exists(scratch.path / "facts.json"))
    facts = from_json_text<TorchFacts>(read_file(scratch.path / "facts.json"));
  facts.failure = tools_.runner.secrets().mask(facts.failure);
  outcome.tail += facts.failure;
  if (!facts.failure.empty()) rule_out_shortage(tools_, outcome);
  return facts;
}

void Agent::probe(const Python& python, const std::string& prelude, const std::vector<Probe>& probes,
                  Evidence& evidence) {
  const Entry scratch = tools_.cache.scratch();
  const AgentRequest request{prelude, probes, evidence.binaries, evidence.roots,
                             scratch.path / "report.jsonl"};
  write_file(scratch.path / "request.json", to_json_text(request));
  write_file(request.report, "");
  stop_pytest_search_at(scratch.path);
  // The agent keeps each probe's own time. This only backs it up, and allows each probe a new interpreter.
  double timeout = 0;
  evidence.probes.clear();
  for (const Probe& probe : probes) {
    timeout += probe.timeout + probes.front().timeout + 3;
    evidence.probes.push_back({.name = probe.name, .kind = probe.kind, .gpu = probe.gpu});
  }
  Python isolated = python;
  isolated.env.emplace("TORCH_EXTENSIONS_DIR", scratch.path / "extensions");
  // On a busy machine torch 1.11 misses the end of its autograd thread, and by default waits 10 s for it at
  // exit.
  isolated.env.emplace("TORCH_AUTOGRAD_SHUTDOWN_WAIT_LIMIT", "1");
  const Outcome outcome = run(isolated, "probes", scratch.path / "request.json", timeout);

  if (fs::file_size(request.report) > report_limit)
    throw InfrastructureError(State::error,
                              "the probes' results are larger than the limit of " + byte_size(report_limit));
  const bool done = read_report(read_file(request.report), evidence);
  std::erase_if(evidence.loaded,
                [&](const std::string& file) { return is_inside(file, scratch.path.string()); });
  evidence.output = outcome.tail.substr(outcome.tail.size() - std::min(outcome.tail.size(), output_limit));
  ProbeEvidence& first = evidence.probes.front();
  const bool already_failed = first.ending != ProbeEnding::not_reached && !first.passed;
  if (!(done && outcome.ok()) && !already_failed && !evidence.obstacle)
    blame(first, outcome, probes.front().timeout);

  bool failed = false;
  bool killed = false;
  for (ProbeEvidence& probe : evidence.probes) {
    mask_probe(tools_.runner.secrets(), probe);
    killed = killed || probe.ending == ProbeEnding::killed;
    failed = failed || (!probe.passed && probe.ending != ProbeEnding::no_gpu);
  }
  if (!failed || killed || evidence.obstacle) return;
  try {
    rule_out_shortage(tools_, outcome);
  } catch (const InfrastructureError& trouble) {
    evidence.obstacle = {trouble.state(), trouble.what()};
  }
}

}  // namespace matrix
