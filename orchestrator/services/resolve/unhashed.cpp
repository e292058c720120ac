#include "services/resolve/unhashed.hpp"

#include <fmt/format.h>

#include "packages/requirement.hpp"
#include "services/project_files/pylock.hpp"

namespace matrix {

Packages find_unhashed(const Toolbox& tools, const Machine& machine, const Strings& pins,
                       const Indexes& indexes, const fs::path& python) {
  if (pins.empty()) return {};
  std::string project = fmt::format("[project]\nname = 'matrix-pins'\nversion = '0'\ndependencies = ['{}']\n",
                                    join(pins, "', '"));
  // Said to need nothing, they bring in no other platform's packages.
  for (const std::string& pin : pins)
    project += fmt::format("[[tool.uv.dependency-metadata]]\nname = '{}'\n", required_name(pin));
  const ScratchFolder folder;
  write_file(folder / "pyproject.toml", project);
  run_uv(tools,
         indexes.command(tools, {"lock", "--project", folder.path(), "--python", python, "--no-build"}));
  return read_unhashed(read_file(folder / "uv.lock"), machine);
}

}  // namespace matrix
