#include "services/build/build_shell.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

namespace matrix {
namespace {

/// What the wrapper itself starts with: enough to reach its daemon or its modules, and no toolkit of ours.
StringMap wrapper_variables(const Toolbox& tools) {
  StringMap env = tools.installer;
  env.erase("CUDA_HOME");
  for (const auto& [name, value] : tools.own) {
    if (matches_any({"DOCKER_*", "CONTAINER_*", "CONTAINERS_*", "APPTAINER_*", "SINGULARITY_*", "MODULEPATH",
                     "MODULESHOME", "LMOD_CMD", "SLURM_CONF", "DBUS_SESSION_BUS_ADDRESS"},
                    name)) {
      env[name] = value;
    }
  }
  return env;
}

std::string export_line(const std::string& name, const std::string& value) {
  // Flags add to those of an activation script, a module or an image.
  const bool adds = name == "CFLAGS" || name == "CXXFLAGS" || name == "LDFLAGS";
  return fmt::format("export {}={}{}\n", shell_quote(name),
                     adds ? fmt::format("\"${{{0}:+${0} }}\"", name) : "", shell_quote(value));
}

/// Writes the files that enter.sh reads.
void write_settings(const Toolbox& tools, const Command& command, const fs::path& conda,
                    const fs::path& programs, const fs::path& folder) {
  std::string before = conda.empty() ? "" : "matrix_conda=" + shell_quote((conda / "env").string()) + "\n";
  // Of the host's settings, those that mean the same on any file system.
  for (const auto& [name, value] : tools.installer) {
    if (matches_any({"*_proxy", "*_PROXY", "UV_*INDEX*", "PYTHONNOUSERSITE"}, name))
      before += export_line(name, value);
  }
  std::string after;
  for (const auto& [name, value] : command.env) (name == "PATH" ? before : after) += export_line(name, value);
  if (!programs.empty()) after += fmt::format("export PATH={}:\"$PATH\"\n", shell_quote(programs.string()));
  after += fmt::format("cd {} || exit\n", shell_quote(command.folder.string()));
  write_file(folder / "before", before);
  write_file(folder / "after", after);
  write_file(folder / "enter.sh", build_scripts().at("enter.sh"));
}

Strings wrapper_words(const BuildShell& shell, StringMap values) {
  values["uid"] = std::to_string(getuid());
  values["gid"] = std::to_string(getgid());
  Strings words;
  for (const Strings& group : shell.wrapper) {
    for (const std::string& path : contains(join(group, " "), "{path}") ? shell.paths : Strings{""}) {
      values["path"] = path;
      append(words, expand(group, values));
    }
  }
  return words;
}

}  // namespace

Outcome BuildShell::run(const Toolbox& tools, Command command, const fs::path& programs,
                        const StringMap& values) const {
  StringMap inherited = tools.installer;
  if (hides_cuda_home) inherited.erase("CUDA_HOME");
  if (wrapper.empty() && conda.path.empty()) {
    command.env = overlaid(inherited, command.env);
    if (!programs.empty()) command.env["PATH"].insert(0, programs.string() + ":");
    return tools.runner.run(command);
  }
  const Entry scratch = tools.cache.scratch();
  // The variables may hold credentials.
  fs::permissions(scratch.path, fs::perms::owner_all);
  write_settings(tools, command, conda.path, programs, scratch.path);
  mkfifo((scratch.path / "lifeline").c_str(), S_IRUSR | S_IWUSR);
  const Descriptor lifeline(scratch.path / "lifeline", O_RDWR);

  const std::string program = command.words.at(0);
  Strings words = wrapper_words(*this, values);
  // Activation scripts are written for bash.
  append(words, {conda.path.empty() ? "/bin/sh" : "bash", scratch.path / "enter.sh", scratch.path});
  append(words, command.words);
  command.words = words;
  command.env = wrapper.empty() ? inherited : wrapper_variables(tools);
  Outcome outcome = tools.runner.run(command);
  if (outcome.timed_out || outcome.signal != 0) return outcome;

  // The wrapper's own exit status may be about the wrapper, or hide the command's.
  const std::string status =
      fs::exists(scratch.path / "status") ? trim(read_file(scratch.path / "status")) : "";
  if (status == "missing")
    throw InfrastructureError(State::unavailable,
                              fmt::format("the program {} is not installed{}", program, where()));
  const std::string said = replace_all(last_lines(trim(outcome.tail), 2), "\n", " ");
  const std::string ending = outcome.describe() + (said.empty() ? "" : ": " + said);
  if (status.empty()) {
    throw InfrastructureError(
        State::unavailable, fmt::format("the wrapper {} did not run its command, which needs to see {} ({})",
                                        file_name(words[0]), tools.cache.root().string(), ending));
  }
  if (status == "started")
    throw InfrastructureError(
        State::error, fmt::format("{} ended before its command did ({})", file_name(words[0]), ending));
  outcome.status = std::stoi(status);
  return outcome;
}

}  // namespace matrix
