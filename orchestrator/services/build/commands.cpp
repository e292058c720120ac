#include "services/build/commands.hpp"

#include <fmt/format.h>

namespace matrix {
namespace {

Command wheel_command(const Toolbox& tools, const Strings& args, const BuildSite& site) {
  // No isolation: the build must see the column's torch and no other.
  Command command =
      uv_command(tools, {"build", "--wheel", "--no-build-isolation", "--no-config", "--force-pep517",
                         "--python", site.environment.python(), "--out-dir", site.out});
  for (const std::string& word : args) {
    const bool is_setting = !word.starts_with('-') && contains(word, "=");
    command.words.push_back(fmt::format("--config-setting={}{}", is_setting ? "" : "--build-option=", word));
  }
  command.words[0] = fs::canonical(command.words[0]);
  std::erase_if(command.env, [&](const auto& variable) {
    return lookup(tools.installer, variable.first) == variable.second;
  });
  command.env = overlaid(command.env, site.env);
  return command;
}

Command own_command(const Strings& words, const std::string& script, const BuildSite& site) {
  Command command{expand(words, site.values), site.env};
  if (words.empty())
    command.words = {"/bin/sh", "-ec", expand_script(script, site.values, command.env), "sh"};
  return command;
}

}  // namespace

std::string expand_script(const std::string& script, const StringMap& values, StringMap& env) {
  std::string result;
  char quote = 0;
  for (std::size_t i = 0; i < script.size(); ++i) {
    const char letter = script[i];
    const std::size_t end = letter == '{' && !result.ends_with('$') ? script.find('}', i) : std::string::npos;
    const auto value =
        end == std::string::npos ? values.end() : values.find(script.substr(i + 1, end - i - 1));
    if (value != values.end()) {
      const std::string name = "MATRIX_" + value->first;
      env[name] = value->second;
      const std::string_view around = quote == '\'' ? "'" : "";
      result += fmt::format("{0}{1}${{{2}}}{1}{0}", around, quote == '"' ? "" : "\"", name);
      i = end;
      continue;
    }
    result += letter;
    if (letter == '\\' && quote != '\'' && i + 1 < script.size()) {
      result += script[++i];
    } else if (letter == '#' && quote == 0 && (i == 0 || contains(" \t\n", script.substr(i - 1, 1)))) {
      i = std::min(script.find('\n', i), script.size()) - 1;
    } else if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    }
  }
  return result;
}

std::vector<Command> build_commands(const Toolbox& tools, const Build& build, const BuildSite& site) {
  const Strings args = expand(build.args, site.values);
  const fs::path project = site.source / build.folder;
  std::vector<Command> commands;
  if (build.kind == BuildKind::wheel) {
    commands = {wheel_command(tools, args, site)};
  } else if (build.kind == BuildKind::cmake) {
    Strings configure{
        "cmake",
        "-S",
        project,
        "-B",
        site.work,
        "-DCMAKE_BUILD_TYPE=Release",
        fmt::format("-DCMAKE_PREFIX_PATH={0}/share/cmake;{0}/share/cmake/Torch", site.torch_folder),
        "-DCMAKE_INSTALL_PREFIX=" + site.out.string()};
    for (const char* name : {"Python", "Python3", "PYTHON"}) {
      configure.push_back(fmt::format("-D{}_EXECUTABLE={}", name, site.environment.python().string()));
    }
    configure.emplace_back("--no-warn-unused-cli");
    append(configure, args);
    commands = {{configure, site.env},
                {{"cmake", "--build", site.work}, site.env},
                {{"cmake", "--install", site.work}, site.env}};
  } else {
    Command command = own_command(build.command, build.script, site);
    append(command.words, args);
    commands = {command};
  }
  for (Command& command : commands) command.folder = project;
  return commands;
}

std::optional<Command> repair_command(const Build& build, const BuildSite& site) {
  if (build.repair_command.empty() && build.repair_script.empty()) return std::nullopt;
  Command command = own_command(build.repair_command, build.repair_script, site);
  command.folder = site.source / build.folder;
  return command;
}

}  // namespace matrix
