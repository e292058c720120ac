#include "services/scan/source_package.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "services/project_files/pyproject.hpp"
#include "services/tools/downloads.hpp"
#include "system/binary/archive.hpp"
#include "system/cache/hash.hpp"
#include "system/tar/tar_reader.hpp"

namespace matrix {
namespace {

constexpr std::size_t build_file_limit = 1'000'000;

/// The name under which the cache keeps a member, given its path below the archive's one top folder. Empty
/// for a member that says nothing of the build.
std::string kept_name(const std::string& path) {
  if (matches_any({"PKG-INFO", "setup.py", "pyproject.toml", "CMakeLists.txt"}, path)) return path;
  const bool is_shallow = std::ranges::count(path, '/') <= 2;
  return is_shallow && matches_any({"*.egg-info/requires.txt", "*.egg-info/SOURCES.txt"}, path)
             ? file_name(path)
             : "";
}

/// Writes the members that describe the build into `folder`, and the suffixes of all members into the file
/// "suffixes" there.
void keep_build_files(const fs::path& file, const std::string& name, const fs::path& folder) {
  Strings suffixes;
  const auto take = [&](const std::string& member, const std::function<std::string()>& text) {
    const std::string path = member.substr(member.find('/') + 1);
    append_once(suffixes, fs::path(path).extension());
    if (const std::string kept = kept_name(path); !kept.empty()) write_file(folder / kept, text());
  };
  if (name.ends_with(".zip")) {
    const Archive archive(file, name);
    for (const Archive::Member& member : archive.members())
      take(member.name, [&] { return archive.read(member, build_file_limit); });
  } else {
    TarReader archive(file, name);
    while (const std::optional<TarEntry> entry = archive.next()) {
      if (entry->kind == TarEntry::Kind::file)
        take(entry->path, [&] { return archive.text(build_file_limit); });
    }
  }
  write_file(folder / "suffixes", join(suffixes, "\n"));
}

void fetch_build_files(const Toolbox& tools, const Package& source, const fs::path& folder) {
  const Entry scratch = tools.cache.scratch();
  const fs::path file = source.url.is_local() ? fs::path(source.url.path()) : scratch.path / "source";
  if (!source.url.is_local()) {
    Descriptor download;
    transfer(tools.network, {.url = source.url.text(),
                             .on_start = [&] { download = Descriptor(file, O_WRONLY | O_CREAT | O_TRUNC); },
                             .on_data = [&](std::string_view bytes) { download.write(bytes); }});
    require_hash(source, sha256_of_file(file));
  }
  keep_build_files(file, source.url.file(), folder);
}

/// setuptools lists requirements under headings such as "[extra:marker]".
std::vector<Requirement> egg_requirements(const std::string& text) {
  std::vector<Requirement> requirements;
  Strings conditions;
  for (const std::string& written : lines(text)) {
    const std::string line = trim(written);
    if (line.starts_with('[')) {
      const std::string heading = line.substr(1, line.size() - 2);
      const std::size_t colon = heading.find(':');
      conditions.clear();
      if (colon != std::string::npos) conditions.push_back(fmt::format("({})", heading.substr(colon + 1)));
      if (colon != 0) conditions.push_back(fmt::format("extra == '{}'", heading.substr(0, colon)));
    } else if (!line.empty()) {
      requirements.push_back(
          Requirement::lenient(conditions.empty() ? line : line + " ; " + join(conditions, " and ")));
    }
  }
  return requirements;
}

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

SourcePackage described_by(const fs::path& folder) {
  const auto text = [&](const char* name) {
    return fs::exists(folder / name) ? read_file(folder / name) : "";
  };
  const std::string information = text("PKG-INFO");
  const std::string script = text("setup.py");
  const Pyproject project = read_pyproject(folder / "pyproject.toml");
  SourcePackage package{.metadata = Metadata::parse(information),
                        .build_requirements = project.build_requirements};
  if (package.metadata.requirements.empty())
    package.metadata.requirements = egg_requirements(text("requires.txt"));
  // setuptools writes no requires.txt for a package that requires nothing. From version 2.2 of the metadata
  // on, a field that the build may fill is called dynamic.
  package.lists_requirements = !package.metadata.requirements.empty() || fs::exists(folder / "SOURCES.txt") ||
                               (matches("Metadata-Version: 2.[2-9]*", information) &&
                                !contains(lower(information), "dynamic: requires-dist"));
  append(package.build_requirements, setup_requirements(script));

  const Strings suffixes = lines(text("suffixes"));
  const auto has_any = [&](const Strings& wanted) {
    return std::ranges::find_first_of(suffixes, wanted) != suffixes.end();
  };
  const std::string build = lower(script + join(project.build_requirements, " "));
  package.compiles = has_any({".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".pyx", ".rs"}) &&
                     contains_any(build, {"extension", "ext_modules", "cython", "cmake", "scikit", "skbuild",
                                          "meson", "maturin"});
  package.has_cuda = package.compiles && has_any({".cu"});
  package.builds_with_torch = imports_torch(script) || contains(script, "cpp_extension") ||
                              contains(text("CMakeLists.txt"), "find_package(Torch") ||
                              std::ranges::count(package.build_requirements, "torch", required_name) > 0;
  return package;
}

}  // namespace

bool is_source(const Package& package) { return !package.url.file().ends_with(".whl"); }

SourcePackage read_source_package(const Toolbox& tools, const Package& source) {
  const Key key =
      Key("source-records", 1)
          .add("file", source.sha256.empty() ? sha256(source.url.anonymous() + source.stamp) : source.sha256);
  SourcePackage package;
  try {
    const Entry kept =
        tools.cache.obtain(key, [&](const fs::path& folder) { fetch_build_files(tools, source, folder); });
    package = described_by(kept.path);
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
