#include "cluster/slurm.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <random>

#include "model/json.hpp"
#include "system/process/foreground.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double answer_seconds = 300;
/// A controller serves a whole cluster, so it is asked ever less often.
constexpr double first_pause = 0.5;
constexpr double longest_pause = 30;
/// Jobs outlive a restart of the controller.
constexpr std::chrono::minutes longest_silence{30};

std::string own_user() { return fmt::format("--user={}", getuid()); }

Strings sbatch_options(const SlurmResources& resources) {
  Strings words;
  if (!resources.partition.empty()) words.push_back("--partition=" + resources.partition);
  if (!resources.gpus.empty()) words.push_back("--gres=gpu:" + resources.gpus);
  if (!resources.time.empty()) words.push_back("--time=" + resources.time);
  if (resources.cores > 0) words.push_back(fmt::format("--cpus-per-task={}", resources.cores));
  append(words, resources.options);
  return words;
}

}  // namespace

std::string batch_script(const ArrayJob& stage, const fs::path& start, const fs::path& folder) {
  // sbatch reads directives only up to the first command, so none can hide in a name. A task that is requeued
  // gets a new folder, since its last try may still be dying on another node.
  return fmt::format(
      "#!/bin/sh\nset -eu\ncd {0}\nexec {1} \\\n  --shard \"$SLURM_ARRAY_TASK_ID/{2}\" \\\n"
      "  --state {3}\"-$SLURM_ARRAY_TASK_ID.${{SLURM_RESTART_COUNT:-0}}\" "
      ">>{3}\"-$SLURM_ARRAY_TASK_ID.events\"\n",
      shell_quote(start.string()), shell_command(stage.command), stage.tasks,
      shell_quote((folder / stage.name).string()));
}

SlurmJobs::SlurmJobs(const Runner& runner, StringMap env, const fs::path& parent)
    : runner_(runner), env_(std::move(env)) {
  // These would hide our jobs from us.
  std::erase_if(
      env_, [](const auto& variable) { return starts_with_any(variable.first, {"SQUEUE_", "SCANCEL_"}); });
  std::random_device random;
  name_ = fmt::format("matrix-{:08x}{:04x}", random(), random() & 0xffffU);
  folder_ = fs::absolute(parent) / name_;
}

SlurmJobs::~SlurmJobs() {
  if (!queued_) return;
  // By name, which also finds a job whose sbatch was cut short before it printed the id.
  const Strings cancel{"scancel", "--name=" + name_, own_user()};
  int status = 1;
  try {
    status = run_in_foreground(cancel, env_);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
  }
  if (status != 0)
    std::fprintf(stderr, "jobs may be left; cancel them with: %s\n", shell_command(cancel).c_str());
}

std::string SlurmJobs::submit(const ArrayJob& stage) {
  if (find_program("sbatch", lookup(env_, "PATH")).empty())
    throw InfrastructureError(State::unavailable, "--executor slurm needs sbatch, which is not on PATH");
  const fs::path script = folder_ / (stage.name + ".sh");
  write_file(script, batch_script(stage, fs::current_path(), folder_));
  Command command{.words = {"sbatch", "--requeue"}, .env = env_, .timeout = answer_seconds, .capture = true};
  append(command.words, sbatch_options(stage.resources));
  // sbatch obeys the last use of an option, so the options that we depend on follow the user's.
  append(command.words, {"--parsable", "--ignore-pbs", "--export=ALL", "--job-name=" + name_,
                         fmt::format("--array=1-{}", stage.tasks), "--chdir=" + folder_.string(),
                         fmt::format("--output={}-%a.log", stage.name), "--open-mode=append"});
  // A task that died costs only time: the next stage makes what it finds missing.
  if (!last_job_.empty()) command.words.push_back("--dependency=afterany:" + last_job_);
  command.words.push_back(script);
  queued_ = true;
  const Outcome outcome = runner_.run(command);
  const std::string answer = last_lines(trim(outcome.captured), 1);
  const std::string job = answer.substr(0, answer.find_first_not_of("0123456789"));
  if (!outcome.ok() || job.empty()) {
    throw InfrastructureError(State::unavailable,
                              fmt::format("sbatch did not take the {} job ({}): {}", stage.name,
                                          outcome.describe(), trim(outcome.tail)));
  }
  stages_[job] = stage.name;
  for (int task = 1; task <= stage.tasks; ++task) {
    for (const char* suffix : {"log", "events"})
      output_read_[folder_ / fmt::format("{}-{}.{}", stage.name, task, suffix)] = 0;
  }
  return last_job_ = job;
}

std::optional<SlurmJobs::Queue> SlurmJobs::queue(std::string& error_text) const {
  const Outcome outcome = runner_.run({.words = {"squeue", "--all", "--array", "--noheader",
                                                 "--name=" + name_, own_user(), "--format=%F|%K|%T|%r"},
                                       .env = env_,
                                       .timeout = answer_seconds,
                                       .capture = true});
  error_text = trim(outcome.tail);
  if (!outcome.ok()) return std::nullopt;
  Queue tasks;
  for (const std::string& line : lines(outcome.captured)) {
    const Strings fields = split(line, '|');
    if (fields.size() < 4) continue;
    const bool has_reason = fields[2] == "PENDING" && fields[3] != "None";
    tasks[fmt::format("{} task {}", lookup(stages_, fields[0], fields[0]), fields[1])] = {
        lower(fields[2]), has_reason ? fields[3] : ""};
  }
  return tasks;
}

void SlurmJobs::read_output(const Listener& listener) {
  for (auto& [path, done] : output_read_) {
    std::ifstream file(path);
    file.seekg(static_cast<std::streamoff>(done));
    // A line without its end is still being written.
    for (std::string line; std::getline(file, line) && !file.eof(); done += line.size() + 1) {
      if (path.extension() == ".log") {
        listener(Event::note(line));
      } else if (const auto event = from_json_text<Event>(line); ended_.insert(event.text).second) {
        listener(Event::ended(event.text, event.state));
      }
    }
  }
}

void SlurmJobs::follow(const Listener& listener) {
  std::map<std::string, std::pair<std::size_t, std::string>> shown;
  Strings reasons_told;
  auto last_answer = Clock::now();
  for (double pause = first_pause; queued_; pause = std::min(pause * 1.1, longest_pause)) {
    pause_for(pause);
    std::string error_text;
    std::optional<Queue> tasks = queue(error_text);
    read_output(listener);
    if (!tasks) {
      if (Clock::now() - last_answer > longest_silence)
        throw InfrastructureError(State::unavailable, "squeue does not answer: " + error_text);
      listener(Event::note("squeue failed, and will be asked again: " + error_text));
      continue;
    }
    last_answer = Clock::now();
    queued_ = !tasks->empty();
    for (const auto& [task, doing] : *tasks) shown.try_emplace(task, shown.size(), "");
    for (auto& [task, known] : shown) {
      const auto& [state, reason] = (*tasks)[task];
      const std::string doing = reason.empty() ? state : fmt::format("{} ({})", state, reason);
      if (doing == known.second) continue;
      known.second = doing;
      const std::string text = fmt::format("{}: {}", task, doing);
      // Some reasons for waiting never clear by themselves, so each is reported once as a note, which logs
      // keep.
      if (!reason.empty() && !contains(reasons_told, doing)) {
        reasons_told.push_back(doing);
        listener(Event::note(text));
      }
      listener(doing.empty() ? Event{Event::Kind::finished, known.first}
                             : Event{Event::Kind::started, known.first, text});
    }
  }
}

Strings SlurmJobs::states_of(const ArrayJob& stage) const {
  Strings states;
  for (const auto& entry : fs::directory_iterator(folder_)) {
    if (entry.is_directory() && entry.path().filename().string().starts_with(stage.name + "-"))
      states.push_back(entry.path());
  }
  std::ranges::sort(states);
  return states;
}

}  // namespace matrix
