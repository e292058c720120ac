#include "services/scan/source_package.hpp"

#include <algorithm>

#include "services/project_files/pyproject.hpp"
#include "services/scan/source_archive.hpp"
#include "system/binary/archive.hpp"

namespace matrix {
namespace {

/// The quoted requirements of a literal `setup_requires=[...]`.
Strings setup_requirements(const std::string& script) {
  const std::size_t keyword = script.find("setup_requires");
  const std::size_t open = script.find_first_not_of("setup_requires= ", keyword);
  if (open == std::string::npos || script[open] != '[') return {};
  const Strings parts =
      split(replace_all(script.substr(open, script.find(']', open) - open), "'", "\""), '"');
  Strings requirements;
  for (std::size_t quoted = 1; quoted < parts.size(); quoted += 2) {
    if (Requirement::parse(parts[quoted])) requirements.push_back(parts[quoted]);
  }
  return requirements;
}

bool imports_torch(const std::string& script) {
  return std::ranges::any_of(lines(script), [](const std::string& line) {
    return matches_any({"import torch[ .,]*", "from torch[ .]*"}, trim(line) + ' ');
  });
}

SourcePackage described_by(const SourceArchive& archive) {
  const fs::path& folder = archive.kept.path;
  const std::string information = archive.text("PKG-INFO");
  const std::string script = archive.text("setup.py");
  const Pyproject project = read_pyproject(folder / "pyproject.toml");
  SourcePackage package{.metadata = archive.metadata(), .build_requirements = project.build_requirements};
  // setuptools writes no requires.txt for a package that requires nothing. From version 2.2 of the metadata
  // on, a field that the build may fill is called dynamic.
  package.lists_requirements = !package.metadata.requirements.empty() || fs::exists(folder / "SOURCES.txt") ||
                               (matches("Metadata-Version: 2.[2-9]*", information) &&
                                !contains(lower(information), "dynamic: requires-dist"));
  append(package.build_requirements, setup_requirements(script));

  const Strings suffixes = lines(archive.text("suffixes"));
  const auto has_any = [&](const Strings& wanted) {
    return std::ranges::find_first_of(suffixes, wanted) != suffixes.end();
  };
  const std::string build = lower(script + join(project.build_requirements, " "));
  package.compiles = has_any({".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".pyx", ".rs"}) &&
                     contains_any(build, {"extension", "ext_modules", "cython", "cmake", "scikit", "skbuild",
                                          "meson", "maturin"});
  package.has_cuda = package.compiles && has_any({".cu"});
  package.builds_with_torch = imports_torch(script) || contains(script, "cpp_extension") ||
                              contains(archive.text("CMakeLists.txt"), "find_package(Torch") ||
                              std::ranges::count(package.build_requirements, "torch", required_name) > 0;
  return package;
}

}  // namespace

bool is_source(const Package& package) { return !package.url.file().ends_with(".whl"); }

SourcePackage read_source_package(const Toolbox& tools, const Package& source) {
  SourcePackage package;
  try {
    package = described_by({source, tools.cache, tools.network});
  } catch (const BadBinary& error) {
    package.unreadable = error.what();
  } catch (const BadInput&) {
    package.unreadable = "its pyproject.toml is not TOML";
  }
  package.metadata.name = source.name;
  package.metadata.version = source.version;
  return package;
}

}  // namespace matrix
