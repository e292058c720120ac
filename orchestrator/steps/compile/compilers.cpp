#include "steps/compile/compilers.hpp"

#include <fmt/format.h>

namespace matrix {
namespace {

/// The C compiler that goes with a C++ one.
std::string c_twin(const std::string& cxx) {
  const std::string name =
      replace_all(replace_all(replace_all(file_name(cxx), "clang++", "clang"), "g++", "gcc"), "c++", "cc");
  return fs::path(cxx).replace_filename(name);
}

fs::path write_script(const fs::path& path, const std::string& body) {
  write_file(path, "#!/bin/sh\n" + body);
  fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
  return path;
}

}  // namespace

Environment Compiler::variables(const fs::path& folder) const {
  Environment env{{"CC", cc}, {"CXX", cxx}};
  for (const auto& [name, flags] :
       {std::pair("CFLAGS", &toolchain.cflags), std::pair("CXXFLAGS", &toolchain.cxxflags),
        std::pair("LDFLAGS", &toolchain.ldflags)}) {
    if (!flags->empty()) env[name] = shell_command(*flags);
  }
  if (toolchain.cflags.empty() && toolchain.cxxflags.empty()) return env;
  const auto call = [](const fs::path& program, const Strings& flags) {
    return fmt::format("exec {} \"$@\" {}", shell_quote(program.string()), shell_command(flags));
  };
  env["CXX"] = write_script(folder / "cxx" / cxx.filename(), call(cxx, toolchain.cxxflags) + "\n");
  // setuptools hands C++ files to the C compiler.
  env["CC"] =
      write_script(folder / "cc" / cc.filename(),
                   fmt::format("for word; do case $word in *.cpp | *.cc | *.cxx) {} ;; esac; done\n{}\n",
                               call(cxx, toolchain.cxxflags), call(cc, toolchain.cflags)));
  return env;
}

const std::string& Compilers::version_of(const fs::path& program, const Environment& env) {
  return versions_.get(program, [&] {
    const Outcome outcome = tools_.runner.run({.words = {program, "--version"}, .env = env, .timeout = 60});
    if (outcome.ok()) return first_line(outcome.tail);
    throw Trouble(State::unavailable, fmt::format("the compiler {} does not run: {}", program.string(),
                                                  first_line(outcome.tail)));
  });
}

Compiler Compilers::find(const Toolchain& toolchain, const Environment& env) {
  const std::string path = lookup(env, "PATH");
  const std::string cxx = toolchain.cxx.empty()
                              ? lookup(env, "CXX", find_program("g++", path).empty() ? "c++" : "g++")
                              : toolchain.cxx;
  const std::string cc = toolchain.cc.empty() ? lookup(env, "CC", c_twin(cxx)) : toolchain.cc;
  Compiler compiler{toolchain, find_program(cc, path), find_program(cxx, path)};
  if (compiler.cc.empty() && toolchain.cc.empty()) compiler.cc = find_program("cc", path);
  if (compiler.cxx.empty() || compiler.cc.empty()) {
    throw Trouble(State::unavailable,
                  fmt::format("the compiler {} is not installed", compiler.cxx.empty() ? cxx : cc));
  }
  compiler.version = version_of(compiler.cxx, env);
  compiler.identity = fmt::format("{} {} {}", compiler.version, tools_.cache.file_hash(compiler.cxx),
                                  tools_.cache.file_hash(compiler.cc));
  return compiler;
}

}  // namespace matrix
