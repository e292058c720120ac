#include "services/build/compilers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "packages/version.hpp"
#include "services/tools/conda.hpp"

namespace matrix {
namespace {

/// A wrapper's first call may have an image to pull.
constexpr double survey_seconds = 1800;

fs::path write_script(const fs::path& path, const std::string& body) {
  write_file(path, "#!/bin/sh\n" + body);
  fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
  return path;
}

void link_entries(const fs::path& source, const fs::path& target, const std::string& left_out) {
  fs::create_directories(target);
  for (const auto& entry : fs::directory_iterator(source)) {
    if (entry.path().filename() != left_out) fs::create_symlink(entry, target / entry.path().filename());
  }
}

/// The values that survey.sh gave under one name.
Strings facts(const std::string& survey, const std::string& name) {
  Strings values;
  for (const std::string& line : lines(survey)) {
    if (line.starts_with("@" + name + "\t")) values.push_back(line.substr(name.size() + 2));
  }
  return values;
}

std::string fact(const std::string& survey, const std::string& name) {
  return join(facts(survey, name), " ");
}

/// The first `count` numbers of a version.
std::string leading(const std::string& version, std::size_t count) {
  Strings numbers = split(version, '.');
  numbers.resize(std::min(count, numbers.size()));
  return join(numbers, ".");
}

Strings needed_paths(const Toolbox& tools, const ReadyColumn& column, bool with_python) {
  Strings wanted{tools.cache.root(), column.torch.folder, fs::canonical(uv_command(tools, {}).words[0])};
  if (with_python) append(wanted, {column.python.base_prefix, column.python.executable});
  Strings paths;
  for (const std::string& path : wanted) {
    // The system's own Python cannot be lent without the system.
    if (matches_any({"/", "/usr", "/usr/local", "/usr/bin/python*", "/usr/local/bin/python*"}, path))
      continue;
    if (std::ranges::none_of(paths, [&](const std::string& outer) { return is_inside(path, outer); }))
      paths.push_back(path);
  }
  return paths;
}

/// The line of a matrix file that defines a toolchain with this CUDA, and a g++ that its nvcc accepts.
std::string cuda_toolchain_line(const std::string& cuda) {
  // conda-forge's toolkit starts at CUDA 12.
  if (version_less(cuda, "12"))
    return fmt::format(
        "toolchains: {{cuda: {{conda: [gxx=10, cuda-toolkit], channels: [nvidia/label/cuda-{}.0, "
        "conda-forge]}}}}",
        cuda);
  return fmt::format("toolchains: {{cuda: {{conda: [gxx={}, cuda-toolkit={}]}}}}",
                     version_less(cuda, "12.6") ? 12 : 13, cuda);
}

/// torch itself refuses another major version, and allows another minor one.
void choose_nvcc(const std::string& survey, const TorchFacts& torch, Compiler& compiler) {
  const std::string home = fact(survey, "home");
  std::string found = "there is none" + (home.empty() ? "" : " in " + home) + compiler.shell.where();
  int best = -1;
  for (const std::string& line : facts(survey, "nvcc")) {
    const std::string version = line.substr(0, line.find(' '));
    const std::string path = line.substr(line.find(' ') + 1);
    const int fit = static_cast<int>(leading(version, 1) == leading(torch.cuda, 1)) +
                    static_cast<int>(leading(version, 2) == leading(torch.cuda, 2));
    if (fit <= best) continue;
    best = fit;
    found = fmt::format("{} is {}", path, version);
    if (fit == 0) continue;
    compiler.nvcc = path;
    compiler.nvcc_version = version;
  }
  if (!compiler.nvcc.empty()) return;
  compiler.no_nvcc = fmt::format(
      "a CUDA build against torch {} needs nvcc {}, and {}; build against a CPU torch (`variants: [cpu]`), "
      "or "
      "give this torch `toolchain: cuda` and add the line `{}`",
      torch.version, torch.cuda, found, cuda_toolchain_line(torch.cuda));
}

}  // namespace

StringMap Compiler::variables(const fs::path& folder, const Strings& launcher) const {
  StringMap env{{"CC", cc}, {"CXX", cxx}};
  if (!nvcc.empty()) {
    env.insert({{"CUDA_HOME", nvcc.parent_path().parent_path()}, {"CUDACXX", nvcc}, {"CUDAHOSTCXX", cxx}});
  }
  for (const auto& [name, flags] :
       {std::pair("CFLAGS", &toolchain.cflags), std::pair("CXXFLAGS", &toolchain.cxxflags),
        std::pair("LDFLAGS", &toolchain.ldflags)}) {
    if (!flags->empty()) env[name] = shell_command(*flags);
  }
  if (toolchain.cflags.empty() && toolchain.cxxflags.empty() && launcher.empty()) return env;
  const auto call = [&](const fs::path& program, const Strings& flags) {
    Strings words = launcher;
    words.push_back(program);
    return fmt::format("exec {} \"$@\" {}", shell_command(words), shell_command(flags));
  };
  if (!nvcc.empty() && !launcher.empty()) {
    // torch calls $CUDA_HOME/bin/nvcc and nothing else, so it gets a toolkit of links with a script there.
    const fs::path toolkit = folder / "cuda";
    link_entries(nvcc.parent_path().parent_path(), toolkit, "bin");
    link_entries(nvcc.parent_path(), toolkit / "bin", "nvcc");
    write_script(toolkit / "bin/nvcc", call(nvcc, {}) + "\n");
    env["CUDA_HOME"] = toolkit;
    env["CMAKE_CUDA_COMPILER_LAUNCHER"] = join(launcher, ";");
  }
  env["CXX"] = write_script(folder / "cxx" / cxx.filename(), call(cxx, toolchain.cxxflags) + "\n");
  if (!nvcc.empty()) env["CUDAHOSTCXX"] = env["CXX"];
  if (toolchain.cflags.empty() && toolchain.cxxflags.empty()) {
    env["CC"] = write_script(folder / "cc" / cc.filename(), call(cc, {}) + "\n");
    return env;
  }
  // setuptools hands C++ files to the C compiler, and so does nvcc.
  env["CC"] = write_script(
      folder / "cc" / cc.filename(),
      fmt::format("for word; do case $word in *.cpp | *.cc | *.cxx | *.cu) {} ;; esac; done\n{}\n",
                  call(cxx, toolchain.cxxflags), call(cc, toolchain.cflags)));
  return env;
}

Packages Compilers::missing_packages(const Toolchain& toolchain) {
  if (toolchain.conda.empty()) return {};
  const Packages& packages = resolver_.conda(toolchain.conda, toolchain.channels, true);
  return has_conda(tools_, packages) ? Packages() : packages;
}

const std::string& Compilers::survey(const BuildShell& shell, const Strings& arguments, const StringMap& env,
                                     const fs::path& log) {
  Key question("notes", 1);
  question.add("arguments", arguments).add("env", env).add("conda", shell.conda.path.string());
  for (const Strings& group : shell.wrapper) question.add("wrapper", group).add("paths", shell.paths);
  return surveys_.get(question.hash(), [&] {
    const Entry scratch = tools_.cache.scratch();
    const StringMap values{{"source", scratch.path}, {"out", scratch.path}};
    write_file(scratch.path / "survey.sh", build_scripts().at("survey.sh"));
    Command command{.words = {"/bin/sh", scratch.path / "survey.sh"},
                    .env = expand(env, values),
                    .folder = scratch.path,
                    .log = shell.wrapper.empty() ? fs::path() : log,
                    .timeout = survey_seconds,
                    .capture = true};
    append(command.words, arguments);
    const Outcome outcome = shell.run(tools_, command, {}, values);
    if (outcome.ok()) return outcome.captured;
    throw InfrastructureError(State::unavailable,
                              fmt::format("the search for a compiler{} ended with {}: {}", shell.where(),
                                          outcome.describe(), last_lines(trim(outcome.tail), 1)));
  });
}

Compiler Compilers::find(const Toolchain& toolchain, const StringMap& env, const ReadyColumn& column,
                         const fs::path& log) {
  Compiler compiler{toolchain, {toolchain.wrapper}};
  BuildShell& shell = compiler.shell;
  std::string python;
  if (!toolchain.conda.empty()) {
    const Packages& packages = resolver_.conda(toolchain.conda, toolchain.channels, true);
    shell.conda = obtain_conda(tools_, packages, toolchain.channels, log);
  }
  if (!toolchain.wrapper.empty()) {
    shell.paths = needed_paths(tools_, column, toolchain.python.empty());
    python = toolchain.python.empty() ? column.python.executable : toolchain.python;
  }
  const std::string cuda = toolchain.cuda ? column.torch.cuda : "";
  const std::string& seen = survey(shell, {toolchain.cc, toolchain.cxx, cuda, python}, env, log);

  compiler.cc = fact(seen, "cc");
  compiler.cxx = fact(seen, "cxx");
  compiler.version = fact(seen, "version");
  if (compiler.cxx.empty()) {
    throw InfrastructureError(State::unavailable, fmt::format("the compiler {} is not installed{}",
                                                              fact(seen, "missing"), shell.where()));
  }
  if (!facts(seen, "broken").empty()) {
    throw InfrastructureError(State::unavailable,
                              fmt::format("the compiler {} does not run{}: {}", compiler.cxx.string(),
                                          shell.where(), fact(seen, "broken")));
  }
  const std::string wanted = leading(column.python.version, 2);
  if (!python.empty() && fact(seen, "python") != wanted) {
    throw InfrastructureError(
        State::unavailable,
        fmt::format("inside the wrapper, {} is no working Python {} ({}); the toolchain's `python` "
                    "can name the one that is there",
                    python, wanted, fact(seen, "python")));
  }
  if (!cuda.empty()) choose_nvcc(seen, column.torch, compiler);

  Key place("notes", 1);
  place.add("conda", shell.conda.path.filename().string()).add("python", toolchain.python);
  for (const Strings& group : toolchain.wrapper) place.add("wrapper", group);
  compiler.identity = fmt::format("{} {} {}", compiler.version, fact(seen, "fingerprint"), place.hash());
  return compiler;
}

}  // namespace matrix
