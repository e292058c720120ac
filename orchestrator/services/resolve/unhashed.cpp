#include "services/resolve/unhashed.hpp"

#include <fmt/format.h>

#include "packages/requirement.hpp"
#include "services/project_files/pylock.hpp"
#include "services/tools/no_builds.hpp"

namespace matrix {

Packages find_unhashed(const Toolbox& tools, IndexChecker& checker, const Machine& machine,
                       const Strings& pins, const Indexes& indexes, const Interpreter& python) {
  if (pins.empty()) return {};
  std::string project = fmt::format("[project]\nname = 'matrix-pins'\nversion = '0'\ndependencies = ['{}']\n",
                                    join(pins, "', '"));
  // `uv lock` has no --python-version. The project must admit the interpreter, and is locked for the other.
  if (python.substitute) {
    project +=
        fmt::format("requires-python = '>=3'\n[tool.uv]\nenvironments = [\"python_full_version == '{}'\"]\n",
                    python.facts.version);
  }
  // The packages are declared to need nothing, so they bring in no other platform's packages.
  for (const std::string& pin : pins)
    project += fmt::format("[[tool.uv.dependency-metadata]]\nname = '{}'\n", required_name(pin));
  const auto lock = [&](const Indexes& searched) {
    const ScratchFolder folder;
    write_file(folder / "pyproject.toml", project);
    Command command =
        searched.command(tools, {"lock", "--project", folder.path(), "--python", python.facts.executable});
    stop_builds(command);
    run_uv(tools, std::move(command));
    return read_file(folder / "uv.lock");
  };
  return read_unhashed(checker.answer({pins, indexes, python.facts.executable, false}, lock),
                       machine.with_python(python.facts.release()));
}

}  // namespace matrix
