#include "commands/init/first_matrix.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fixes/torch_needs.hpp"
#include "packages/requirement.hpp"
#include "packages/version.hpp"
#include "packages/wheel_name.hpp"
#include "text/embedded.hpp"

namespace matrix {

const EmbeddedFiles& workflow_files();

namespace {

std::string scalar(const std::string& text) {
  const bool is_plain =
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") == std::string::npos &&
      !text.starts_with('-') && text != "null";
  if (is_plain) return text;
  const auto is_control = [](unsigned char letter) { return letter < ' '; };
  if (std::ranges::none_of(text, is_control)) return "'" + replace_all(text, "'", "''") + "'";
  // Between single quotes, YAML would fold the lines into one.
  std::string escaped;
  for (const char letter : replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""))
    escaped += letter == '\n'       ? "\\n"
               : is_control(letter) ? fmt::format("\\x{:02x}", int{letter})
                                    : std::string(1, letter);
  return '"' + escaped + '"';
}

/// A file's name as the value of a workflow's variable, in which GitHub would evaluate each `${{ }}`.
std::string workflow_path(const std::string& file) {
  return scalar((file.starts_with('-') ? "./" : "") + replace_all(file, "${{", "${{ '${{' }}"));
}

std::string list(Strings items) {
  std::ranges::transform(items, items.begin(), scalar);
  return "[" + join(items, ", ") + "]";
}

std::string torch_entries(const Project& project, const Proposal& proposal) {
  const std::string variants = proposal.for_cpu ? ", variants: [cpu]" : "";
  const auto python_for = [&](const std::string& version) {
    return proposal.pythons.contains(version) ? ", python: " + scalar(proposal.pythons.at(version)) : "";
  };
  if (proposal.torches.empty()) {
    return fmt::format("  - {{version: {}, latest: 2{}}}  # {}\n",
                       scalar(project.torch.empty() ? ">=2.3" : project.torch), variants + python_for(""),
                       proposal.for_cpu ? "from PyTorch's own index; under 1 GB each"
                                        : "from your default index; about 5 GB each");
  }
  std::string text;
  for (const std::string& version : proposal.torches) {
    const Strings limits = Version::parse(version) ? needs_of_torch(version).to_run : Strings();
    text += fmt::format("  - {{version: {}{}{}{}}}\n", scalar(version), python_for(version),
                        local_version(version).empty() ? variants : "",
                        limits.empty() ? "" : fmt::format(", requires: ['{}']", join(limits, "', '")));
  }
  return text;
}

/// The command that gives the wheel a tag which indexes take. torch brings what it leaves out.
std::string repair_entry(const Project& project) {
  Strings excluded{"libtorch*", "libc10*", "libgomp*", "libcu*", "libnv*", "libamdhip*"};
  for (const std::string& name : project.unbundled) {
    if (!matches_any(excluded, name)) excluded.push_back(name);
  }
  std::string command = "auditwheel repair -w {out} {wheel} --allow-pure-python-wheel";
  for (const std::string& name : excluded) command += fmt::format(" --exclude \"{}\"", name);
  return "repair: " + scalar(command);
}

std::string build_entry(const Project& project, const Proposal& proposal) {
  if (project.module.empty()) return " {kind: cmake}";
  Strings requirements = project.build_requirements;
  for (const char* tool : {"auditwheel", "patchelf"}) {
    if (proposal.repairs && std::ranges::count(requirements, tool, required_name) == 0)
      requirements.emplace_back(tool);
  }
  Strings keys{"kind: wheel", "requires: " + list(requirements)};
  Strings variables;
  for (const auto& [name, value] : project.build_env)
    variables.push_back(scalar(name) + ": " + scalar(value));
  if (!variables.empty()) keys.push_back("env: {" + join(variables, ", ") + "}");
  if (project.compiles) {
    keys.push_back((proposal.repairs ? "" : "# ") + repair_entry(project));
    keys.emplace_back("# stamp: true  # for a release: the wheel names its torch, and requires that torch");
  }
  return "\n        " + join(keys, "\n        ");
}

std::string probe_entries(const Project& project) {
  // A bare compiled module finds torch's libraries only after `import torch`, as its users know.
  std::string text = project.module.empty() ? "        - {name: load, load: '*.so'}\n"
                                            : fmt::format("        - {{name: import, import: [torch, {}]}}\n",
                                                          scalar(project.module));
  if (!project.tests) {
    return text +
           fmt::format(
               R"(        # Loading is not yet a test. Add a result that is checked, and an exception that torch throws:
        # - name: result
        #   code: |
        #     import torch{}
        #     assert ...
        # - name: exception
        #   code: ...
        #   raises: {{type: IndexError, match: Dimension out of range}}
)",
               project.module.empty() ? "" : ", " + project.module);
  }
  const ProjectTests& tests = *project.tests;
  if (!tests.command.empty())
    return text + fmt::format("        - {{name: tests, command: {}}}\n", scalar(tests.command));
  if (!tests.smoke.empty())
    text += fmt::format("        - {{name: smoke, command: {}}}\n", scalar(tests.smoke));
  if (!tests.without.empty())
    text += "        # No index has what `without` names, so the tests that call it are skipped.\n";
  return text + fmt::format("        - {{name: tests, pytest: {}{}}}\n", list(tests.arguments),
                            tests.without.empty() ? "" : ", without: " + list(tests.without));
}

}  // namespace

std::string first_matrix(const Project& project, const Proposal& proposal) {
  return fmt::format(
      R"(name: {name}
{python}

torch:
{torch}  # - {{version: 2.6.0, variants: [cpu, cu124]}}  # from PyTorch's own index
  # - {{nightly: {{last: 1}}, variants: [cpu]}}

extensions:
  - {source}
    # build-with: '*'  # run every build on every torch, not only on its own version
    # id: {name}  # a shorter name for the rows, without that of the checkout's folder
    recipe:
      name: {name}
      build:{build}
{needs}      probes:
{probes})",
      fmt::arg("name", scalar(project.package)), fmt::arg("torch", torch_entries(project, proposal)),
      fmt::arg("python", proposal.matrix_pythons.empty()
                             ? "# python: [3.10, 3.12]  # without it, that of python3"
                             : "python: " + list(proposal.matrix_pythons)),
      fmt::arg("source",
               sdist_version(file_name(proposal.path))
                   ? "sdists: " + list({proposal.path})
                   : fmt::format(
                         "path: {}  # the working tree as it is; or `git:` with `commits:`, or `releases:`",
                         scalar(proposal.path))),
      fmt::arg("build", build_entry(project, proposal)),
      fmt::arg(
          "needs",
          project.tests
              ? fmt::format("      requires: {}  # for its tests\n", list(project.tests->requirements))
          : project.lacks_numpy
              ? "      requires: [numpy]  # the package imports it, and no declaration of that was found\n"
              : ""),
      fmt::arg("probes", probe_entries(project)));
}

std::string first_workflow(const std::string& matrix) {
  return expand(workflow_files().at("workflow.yml"), {{"file", workflow_path(matrix)}});
}

}  // namespace matrix
