#include "services/scan/headers.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include "abi/layouts.hpp"
#include "packages/version.hpp"

namespace matrix {
namespace {

std::string compiler_for(const Toolbox& tools, const std::string& cpu) {
  utsname host{};
  uname(&host);
  const std::string name = cpu == host.machine ? "g++" : cpu + "-linux-gnu-g++";
  if (find_program(name, lookup(tools.scrubbed, "PATH")).empty())
    throw InfrastructureError(State::unavailable,
                              fmt::format("the layouts need {}, which is not on PATH", name));
  return name;
}

}  // namespace

Strings find_landmarks(const fs::path& include) {
  Strings landmarks;
  for (const std::string& name : list_files(include)) {
    if (name.ends_with(".h") || name.ends_with(".cuh"))
      append(landmarks, landmarks_of("include/" + name, read_file(include / name)));
  }
  return landmarks;
}

Strings compile_layouts(const Toolbox& tools, const fs::path& include, const std::string& version,
                        const std::string& cpu) {
  const Entry scratch = tools.cache.scratch();
  // What an extension reaches through torch/extension.h, without the thousands of operators and Python.
  std::string source = "int unit;\n";
  for (const char* header :
       {"c10/core/TensorImpl.h", "ATen/core/ivalue.h", "ATen/core/dispatch/Dispatcher.h", "torch/library.h",
        "torch/custom_class.h", "torch/csrc/autograd/custom_function.h"}) {
    if (fs::exists(include / header)) source += fmt::format("#include <{}>\n", header);
  }
  write_file(scratch.path / "layouts.cpp", source);
  // One string ABI for all, so that any two tables compare. A binary of the other one fails on its symbols.
  const Outcome outcome = tools.runner.run(
      {.words = {compiler_for(tools, cpu), version_less(version, "2.9") ? "-std=c++17" : "-std=c++20", "-w",
                 "-D_GLIBCXX_USE_CXX11_ABI=1", "-DNDEBUG", "-gdwarf-5", "-fno-eliminate-unused-debug-types",
                 "-femit-class-debug-always", "-fPIC", "-shared", "-I" + fs::absolute(include).string(),
                 "layouts.cpp", "-o", "layouts.so"},
       .env = tools.scrubbed,
       .folder = scratch.path});
  if (!outcome.ok()) {
    throw InfrastructureError(State::error, fmt::format("the headers of torch {} do not compile:\n{}",
                                                        version, last_lines(outcome.tail, 12)));
  }
  return layout_entries(read_type_layouts(scratch.path / "layouts.so", {"c10", "at", "torch"}));
}

}  // namespace matrix
