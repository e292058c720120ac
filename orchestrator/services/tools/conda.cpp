#include "services/tools/conda.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "services/tools/shortage.hpp"
#include "services/tools/uv.hpp"

namespace matrix {
namespace {

Command conda_command(const Toolbox& tools, const fs::path& prefix, const std::string& packages_folder,
                      const Strings& channels) {
  const fs::path program = find_conda(tools);
  if (program.empty()) {
    throw InfrastructureError(State::unavailable,
                              "conda packages need micromamba, mamba or conda, and none is on PATH");
  }
  const fs::path root = tools.cache.downloads("conda");
  Command command{.words = {program, "create", "--yes", "--prefix", prefix},
                  .env = overlaid(tools.installer, {{"MAMBA_ROOT_PREFIX", root},
                                                    {"CONDA_PKGS_DIRS", root / packages_folder},
                                                    {"MAMBA_REGISTER_ENVS", "false"},
                                                    {"CONDA_REGISTER_ENVS", "false"}}),
                  .folder = "/"};
  // Even for a list of files, conda wants the terms of every channel that it is set up with to be accepted.
  command.words.emplace_back("--override-channels");
  for (const std::string& channel : channels.empty() ? Strings{"conda-forge"} : channels)
    append(command.words, {"--channel", channel});
  for (const auto& [name, value] : tools.own) {
    if (name == "CI" || name == "CONDA_PLUGINS_AUTO_ACCEPT_TOS") command.env[name] = value;
  }
  return command;
}

[[noreturn]] void fail(const Outcome& outcome, const std::string& message, const std::string& action) {
  Strings parts;
  for (const std::string& line : lines(message.empty() ? last_lines(outcome.tail, 4) : message)) {
    if (!trim(line).empty() && !contains(parts, trim(line))) parts.push_back(trim(line));
  }
  const std::string reason =
      fmt::format("{}: {}", action, parts.empty() ? outcome.describe() : join(parts, " "));
  const std::string all = message + outcome.tail;
  const bool ours = outcome.signal != 0 || outcome.memory_ran_out || contains(all, "Permission denied") ||
                    !shortage_in(all).empty();
  throw InfrastructureError(ours ? State::error : State::unavailable, reason.substr(0, 600));
}

}  // namespace

fs::path find_conda(const Toolbox& tools) {
  Strings names{"micromamba", "mamba", "conda", lookup(tools.own, "MAMBA_EXE"),
                lookup(tools.own, "CONDA_EXE")};
  if (tools.own.contains("MATRIX_CONDA")) names = {tools.own.at("MATRIX_CONDA")};
  for (const std::string& name : names) {
    const fs::path program = name.empty() ? fs::path() : find_program(name, tools.scrubbed.at("PATH"));
    if (!program.empty()) return fs::absolute(program);
  }
  return {};
}

Key conda_settings_key(const Toolbox& tools) {
  StringMap inputs = tools.installer;
  std::erase_if(inputs,
                [](const auto& variable) { return !starts_with_any(variable.first, {"CONDA", "MAMBA"}); });
  const fs::path home = lookup(tools.installer, "HOME");
  const fs::path config = lookup(tools.installer, "XDG_CONFIG_HOME", home / ".config");
  std::error_code ignored;
  const fs::path installation = fs::canonical(find_conda(tools), ignored).parent_path().parent_path();
  std::vector<fs::path> files{lookup(inputs, "CONDARC"), lookup(inputs, "MAMBARC")};
  for (const fs::path& folder :
       std::vector<fs::path>{"/etc/conda", "/var/lib/conda", installation, config / "conda", config / "mamba",
                             home / ".config/conda", home / ".conda", home / ".mamba", home}) {
    for (const char* name : {".condarc", "condarc", ".mambarc", "mambarc"}) files.push_back(folder / name);
    for (const char* name : {"condarc.d", "mambarc.d"}) {
      for (const auto& entry : fs::directory_iterator(folder / name, ignored)) files.push_back(entry);
    }
  }
  for (const fs::path& file : files) {
    if (fs::is_regular_file(file, ignored) && access(file.c_str(), R_OK) == 0) inputs[file] = read_file(file);
  }
  return Key("notes", 2).add("settings", inputs);
}

Packages solve_conda(const Toolbox& tools, const Strings& specs, const Strings& channels,
                     bool with_dependencies, const StringMap& variables) {
  // A package folder that never holds a package makes every program list each one's URL.
  Command command = conda_command(tools, tools.cache.downloads("conda") / "never-made", "indexes", channels);
  command.env = overlaid(std::move(command.env), variables);
  append(command.words, {"--dry-run", "--json"});
  if (!with_dependencies) command.words.emplace_back("--no-deps");
  append(command.words, specs);
  command.capture = true;
  command.timeout = 900;
  const FileLock turn(tools.cache.downloads("conda") / "indexes.lock", FileLock::Mode::exclusive);
  const Outcome outcome = tools.runner.run(command);
  CondaAnswer answer = parse_conda_answer(outcome.captured);
  if (!outcome.ok() || answer.packages.empty())
    fail(outcome, answer.message,
         "cannot resolve " + (specs.size() > 8 ? counted(specs.size(), "conda package") : join(specs, " ")));
  for (Package& package : answer.packages) package.url = package.url.with_credentials("");
  return answer.packages;
}

void create_conda(const Toolbox& tools, const fs::path& prefix, const Packages& packages,
                  const Strings& channels, const fs::path& log) {
  std::string list = "@EXPLICIT\n";
  for (const Package& package : packages) {
    Url url = package.url;
    for (const std::string& channel : channels) {
      if (url.credentials().empty() && Url(channel).origin() == url.origin())
        url = url.with_credentials(Url(channel).credentials());
    }
    list += url.text() + (package.sha256.empty() ? "" : "#") + package.sha256 + "\n";
  }
  const ScratchFolder folder;
  write_file(folder / "packages.txt", list);
  Command command = conda_command(tools, prefix, "pkgs", channels);
  append(command.words, {"--file", folder / "packages.txt"});
  command.log = log;
  const FileLock turn(tools.cache.downloads("conda") / "pkgs.lock", FileLock::Mode::exclusive);
  const Outcome outcome = tools.runner.run(command);
  if (!outcome.ok()) fail(outcome, "", "cannot install conda packages");
}

void clear_conda_cache(const Toolbox& tools) {
  for (const fs::path& root : tools.cache.all_downloads("conda")) {
    for (const char* name : {"pkgs", "indexes"}) {
      const fs::path folder = root / name;
      const fs::path lock_file = folder.string() + ".lock";
      if (!fs::exists(lock_file)) continue;
      FileLock lock(lock_file);
      if (!lock.try_lock(FileLock::Mode::exclusive)) continue;
      // The folder is moved away in one step, so that being killed leaves no package half there.
      const Entry bin = tools.cache.scratch();
      if (fs::exists(folder)) fs::rename(folder, bin.path / "packages");
    }
  }
}

Key conda_key(const Packages& packages) {
  Key key("prefixes", 1);
  for (const Package& package : packages) key.add("packages", package.url.file() + " " + package.sha256);
  return key;
}

bool has_conda(const Toolbox& tools, const Packages& packages) {
  return tools.cache.find(tools.cache.with_cache_path(conda_key(packages))).has_value();
}

Entry obtain_conda(const Toolbox& tools, const Packages& packages, const Strings& channels,
                   const fs::path& log) {
  return tools.cache.obtain(tools.cache.with_cache_path(conda_key(packages)), [&](const fs::path& folder) {
    create_conda(tools, folder / "env", packages, channels, log);
  });
}

}  // namespace matrix
