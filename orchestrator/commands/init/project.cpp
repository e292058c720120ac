#include "commands/init/project.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commands/init/text_of.hpp"
#include "model/package.hpp"
#include "model/state.hpp"
#include "packages/metadata.hpp"
#include "packages/requirement.hpp"
#include "services/project_files/pyproject.hpp"

namespace matrix {
namespace {

constexpr std::string_view name_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";

bool is_name(std::string_view text) {
  return !text.empty() && text.find_first_not_of(name_letters) == std::string::npos;
}

/// The name in the quotes that directly follow the first `opening` in Python that has lost its spaces.
std::string quoted_after(std::string_view code, std::string_view opening) {
  const std::size_t found = code.find(opening);
  if (found == std::string::npos) return {};
  code.remove_prefix(found + opening.size());
  if (!starts_with_any(code, {"'", "\""})) return {};
  const std::string_view inside = code.substr(1, code.find(code[0], 1) - 1);
  return std::string(is_name(inside) ? inside : "");
}

std::string squeezed(std::string code) {
  std::erase_if(code, [](char letter) { return contains(" \t\r\n", {&letter, 1}); });
  return code;
}

/// The `name` of the call to setup(), and not that of an extension inside it.
std::string name_in_setup(const std::string& code) {
  const std::size_t call = code.rfind("setup(");
  int depth = 0;
  for (std::size_t at = call; at < code.size(); ++at) {
    if (contains("([{", code.substr(at, 1))) ++depth;
    if (contains(")]}", code.substr(at, 1))) --depth;
    if (depth == 1 && contains("(,", code.substr(at, 1)) && code.compare(at + 1, 5, "name=") == 0)
      return quoted_after(code.substr(at, 200), "name=");
  }
  return {};
}

std::string value_in_setup_cfg(const std::string& text, const std::string& wanted, const std::string& key) {
  std::string section;
  for (const std::string& whole : lines(text)) {
    const std::string line = squeezed(whole);
    if (line.starts_with('[')) section = line;
    if (section == wanted && line.starts_with(key + "=")) return line.substr(key.size() + 1);
  }
  return {};
}

/// The folders that Python would import, in the places where projects keep them.
Strings packages_in(const fs::path& folder) {
  Strings names;
  for (const char* place : {".", "src", "python"}) {
    std::error_code missing;
    for (const auto& entry : fs::directory_iterator(folder / place, missing)) {
      const std::string name = entry.path().filename();
      if (fs::exists(entry.path() / "__init__.py") &&
          !matches_any({"test*", "doc*", "example*", "bench*", "tools", "scripts", "build*", "third_party"},
                       name))
        names.push_back(name);
    }
  }
  std::ranges::sort(names);
  return names;
}

std::string module_of(const std::string& package, const Strings& packages, const std::string& setup) {
  const auto namesake = std::ranges::find(packages, normal_name(package), normal_name);
  if (namesake != packages.end()) return *namesake;
  if (!packages.empty()) return packages.front();
  for (const char* opening : {"Extension(", "Extension(name="}) {
    if (std::string module = quoted_after(setup, opening); !module.empty()) return module;
  }
  return replace_all(package, "-", "_");
}

bool imports_numpy(const fs::path& folder, const std::string& module) {
  for (const char* place : {".", "src", "python"}) {
    const fs::path package = folder / place / module;
    for (const std::string& name : fs::is_directory(package) ? list_files(package) : Strings()) {
      if (name.ends_with(".py") &&
          contains_any("\n" + text_of(package / name), {"\nimport numpy", "\nfrom numpy"}))
        return true;
    }
  }
  return false;
}

/// The Pythons of identifiers such as "cp310-*" and "cp3{11,12}-manylinux*", less those that are skipped.
Strings pythons_of(const Strings& built, const Strings& skipped) {
  const auto names = [](const Strings& patterns, const std::string& minor) {
    const Strings each = split(join(patterns, " "), ' ');
    return std::ranges::any_of(each, [&](const std::string& pattern) {
      const std::string python = pattern.substr(0, pattern.find('-'));
      return contains(pattern + '-', "cp3" + minor + '-') ||
             (python.starts_with("cp3{") && contains(split(python.substr(4, python.size() - 5), ','), minor));
    });
  };
  Strings pythons;
  for (int minor = 8; minor < 20; ++minor) {
    if (names(built, std::to_string(minor)) && !names(skipped, std::to_string(minor)))
      pythons.push_back("3." + std::to_string(minor));
  }
  return pythons;
}

Specifier python_range(const fs::path& folder, const Pyproject& declared, const std::string& setup) {
  Strings ranges{declared.requires_python};
  constexpr std::string_view field = "Requires-Python:";
  for (const std::string& line : lines(text_of(folder / "PKG-INFO"))) {
    if (line.starts_with(field)) ranges.push_back(line.substr(field.size()));
  }
  for (const std::string opening : {"python_requires='", "python_requires=\""}) {
    if (!contains(setup, opening)) continue;
    const std::size_t start = setup.find(opening) + opening.size();
    ranges.push_back(setup.substr(start, setup.find(opening.back(), start) - start));
  }
  ranges.push_back(value_in_setup_cfg(text_of(folder / "setup.cfg"), "[options]", "python_requires"));
  for (const std::string& text : ranges) {
    if (const auto range = Specifier::parse(text); range && !range->text().empty()) return *range;
  }
  return {};
}

/// Takes the libraries that cibuildwheel's repair command leaves out of the wheel.
void take_repair(const std::string& command, Project& project) {
  Strings words = split(
      replace_all(replace_all(replace_all(command, "'", ""), "\"", ""), "--exclude=", "--exclude "), ' ');
  std::erase(words, "");
  bool is_plain = true;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0 && words[i - 1] == "--exclude") {
      project.unbundled.push_back(words[i]);
    } else if (!contains(
                   Strings{"auditwheel", "repair", "-w", "--wheel-dir", "{dest_dir}", "{wheel}", "--exclude"},
                   words[i])) {
      is_plain = false;
    }
  }
  if (!is_plain)
    project.left_out.push_back("cibuildwheel's repair-wheel-command, but for what it excludes: " + command);
}

void take_cibuildwheel(std::map<std::string, Strings> settings, Project& project) {
  project.pythons = pythons_of(settings["build"], settings["skip"]);
  take_repair(join(settings["repair-wheel-command"], " && "), project);
  for (const char* key : {"before-all", "before-test", "config-settings", "test-environment"}) {
    if (!settings[key].empty())
      project.left_out.push_back(fmt::format("cibuildwheel's {}: {}", key, join(settings[key], "; ")));
  }
  Strings variables = settings["environment"];
  if (variables.size() == 1 && !contains_any(variables.front(), {"\"", "'"}) &&
      std::ranges::count(variables.front(), '=') > 1)
    variables = split(variables.front(), ' ');
  for (const std::string& variable : variables) {
    const std::size_t equals = variable.find('=');
    // What a shell has to work out, or that leads to an index of its own, is for cibuildwheel's container.
    if (equals != std::string::npos && !contains_any(variable, {"$", "\"", "'"}) &&
        !starts_with_any(variable, {"PIP_", "UV_"})) {
      project.build_env[variable.substr(0, equals)] = variable.substr(equals + 1);
    } else {
      project.left_out.push_back(
          fmt::format("cibuildwheel's variable {}, which is for its container", variable.substr(0, equals)));
    }
  }
  for (const std::string& command : split(replace_all(join(settings["before-build"], ";"), "&&", ";"), ';')) {
    const Strings words = split(trim(replace_all(replace_all(command, "'", ""), "\"", "")), ' ');
    auto word = std::ranges::find(words, "install");
    if (word == words.end() || word == words.begin() || !word[-1].starts_with("pip")) {
      if (!trim(command).empty()) project.left_out.push_back("cibuildwheel's before-build: " + trim(command));
      continue;
    }
    while (++word != words.end()) {
      const bool is_value = word[-1].starts_with('-') && word[-1] != "-U" && word[-1] != "--upgrade";
      if (!is_value && Requirement::parse(*word) &&
          std::ranges::count(project.build_requirements, required_name(*word), required_name) == 0)
        project.build_requirements.push_back(*word);
    }
  }
}

}  // namespace

Project read_project(const fs::path& folder) {
  const Pyproject declared = read_pyproject(folder / "pyproject.toml");
  const bool is_python = declared.builds || fs::exists(folder / "setup.py");
  if (!is_python && !fs::exists(folder / "CMakeLists.txt"))
    throw BadInput(folder.string() +
                   " has no setup.py, pyproject.toml or CMakeLists.txt; run this in an extension's checkout");
  const std::string setup = squeezed(text_of(folder / "setup.py"));
  const Strings packages = packages_in(folder);
  std::string own = fs::canonical(folder).filename();
  std::ranges::replace_if(own, [](char letter) { return !is_name({&letter, 1}); }, '_');

  // A source package says what its setup.py came to.
  Metadata metadata = Metadata::parse(text_of(folder / "PKG-INFO"));
  const Strings names{declared.name,
                      metadata.name,
                      name_in_setup(setup),
                      value_in_setup_cfg(text_of(folder / "setup.cfg"), "[metadata]", "name"),
                      packages.empty() ? "" : packages.front(),
                      own,
                      "extension"};
  Project project{*std::ranges::find_if(names, is_name)};
  if (!is_python) return project;
  project.module = module_of(project.package, packages, setup);

  Strings& wanted = project.build_requirements;
  wanted = declared.build_requirements.empty() ? Strings{"setuptools"} : declared.build_requirements;
  Strings assumed;
  if (!setup.empty()) assumed = {"setuptools", "wheel", "ninja"};
  if (contains_any(setup, {"importnumpy", "fromnumpy"})) assumed.emplace_back("numpy");
  if (contains_any(setup, {"\"cmake\"", "'cmake'"})) assumed.emplace_back("cmake");
  for (const std::string& name : assumed) {
    if (std::ranges::find(wanted, name, required_name) == wanted.end()) wanted.push_back(name);
  }
  take_cibuildwheel(declared.cibuildwheel, project);
  project.requires_python = python_range(folder, declared, setup);
  const auto is_compiling_backend = [](const std::string& one) {
    return matches_any({"scikit-build*", "meson-python", "py-build-cmake"}, required_name(one));
  };
  project.compiles = contains(setup, "ext_modules") || std::ranges::any_of(wanted, is_compiling_backend);
  std::erase_if(wanted, [](const std::string& one) { return required_name(one) == "torch"; });
  project.tests = find_tests(folder, declared, project.package);
  if (!project.tests) project.left_out.emplace_back("a test, since the project has none that can be found");
  if (project.tests && !project.tests->without.empty())
    project.left_out.push_back(
        fmt::format("the tests that call {}, which no index has", join(project.tests->without, " or ")));
  if (!declared.requirements.empty()) metadata.requirements.clear();
  for (const std::string& text : declared.requirements)
    metadata.requirements.push_back(Requirement::lenient(text));
  project.torch = metadata.declared_torch({});
  project.lacks_numpy = !metadata.needs("numpy", {}) && imports_numpy(folder, project.module);
  return project;
}

}  // namespace matrix
