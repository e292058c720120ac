#include <fmt/format.h>

#include <algorithm>

#include "commands/init/project.hpp"
#include "packages/version.hpp"

namespace matrix {
namespace {

std::string scalar(const std::string& text) {
  const bool is_plain =
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") == std::string::npos &&
      !text.starts_with('-') && text != "null";
  return is_plain ? text : "'" + replace_all(text, "'", "''") + "'";
}

std::string torch_entries(const Project& project, const Strings& torches) {
  if (torches.empty()) {
    return fmt::format("  - {{version: {}, latest: 2}}  # from your default index; about 5 GB each\n",
                       scalar(project.torch.empty() ? ">=2.3" : project.torch));
  }
  std::string text;
  for (const std::string& version : torches) {
    const bool is_old = Version::parse(version) && version_less(version, "2.3");
    text += fmt::format("  - {{version: {}{}}}\n", scalar(version), is_old ? ", requires: ['numpy<2']" : "");
  }
  return text;
}

}  // namespace

std::string first_matrix(const Project& project, const std::string& path, const Strings& torches) {
  Strings requirements = project.build_requirements;
  std::ranges::transform(requirements, requirements.begin(), scalar);
  const bool is_library = project.module.empty();
  return fmt::format(
      R"(name: {name}
# python: [3.10, 3.12]  # without it, that of python3

torch:
{torch}  # - {{version: 2.6.0, variants: [cpu, cu124]}}  # from PyTorch's own index
  # - {{nightly: {{last: 1}}, variants: [cpu]}}

extensions:
  - path: {path}  # the working tree as it is; or `git:` with `commits:`, or `releases:`
    # build-with: '*'  # run every build on every torch, not only on its own version
    recipe:
      name: {name}
      build: {build}
      probes:
        - {first}
        # Loading is not yet a test. Add a result that is checked, and an exception that torch throws:
        # - name: result
        #   code: |
        #     import torch{module}
        #     assert ...
        # - name: exception
        #   code: ...
        #   raises: {{type: IndexError, match: Dimension out of range}}
)",
      fmt::arg("name", scalar(project.package)), fmt::arg("torch", torch_entries(project, torches)),
      fmt::arg("path", scalar(path)),
      fmt::arg("build", is_library
                            ? "{kind: cmake}  # with no CUDA toolkit here, give torch `variants: [cpu]`"
                            : "{kind: wheel, requires: [" + join(requirements, ", ") + "]}"),
      // A bare compiled module finds torch's libraries only after `import torch`, as its users know.
      fmt::arg("first", is_library ? "{name: load, load: '*.so'}"
                                   : "{name: import, import: [torch, " + scalar(project.module) + "]}"),
      fmt::arg("module", is_library ? "" : ", " + project.module));
}

}  // namespace matrix
