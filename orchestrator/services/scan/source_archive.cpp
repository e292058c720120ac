#include "services/scan/source_archive.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "services/tools/downloads.hpp"
#include "system/binary/archive.hpp"
#include "system/cache/hash.hpp"
#include "system/fetch/ranges.hpp"
#include "system/parser/python_parser.hpp"
#include "system/tar/tar_reader.hpp"

namespace matrix {
namespace {

/// The name under which the cache keeps a member, given its path below the archive's one top folder. Empty
/// for a member that says nothing of the build.
std::string kept_name(const std::string& path) {
  if (matches_any({"PKG-INFO", "setup.py", "pyproject.toml", "CMakeLists.txt"}, path)) return path;
  const bool is_shallow = std::ranges::count(path, '/') <= 2;
  return is_shallow && matches_any({"*.egg-info/requires.txt", "*.egg-info/SOURCES.txt"}, path)
             ? file_name(path)
             : "";
}

constexpr std::uint64_t largest_source = 300'000'000;
constexpr std::uint64_t largest_unpacked = 4'000'000'000;

bool includes_torch(std::string_view code) {
  for (std::size_t at = 0; (at = code.find("#include", at)) != std::string_view::npos; ++at) {
    const std::string header = trim(code.substr(at + 8, 20));
    if (!header.empty() && starts_with_any(header.substr(1), {"torch/", "ATen/", "c10/", "TH/", "THC/"}))
      return true;
  }
  return false;
}

/// Writes what `SourceArchive` offers into `folder`.
void unpack_source(const fs::path& file, const std::string& name, const fs::path& folder) {
  Strings paths;
  Strings suffixes;
  std::string native;
  std::uint64_t bytes = 0;
  const auto take = [&](const std::string& member, std::uint64_t size,
                        const std::function<std::string()>& text) {
    const std::string path = member.substr(member.find('/') + 1);
    bytes += std::min(size, largest_unpacked) + 512;
    if (bytes > largest_unpacked)
      throw BadBinary(name + " unpacks to more than " + byte_size(largest_unpacked));
    if (native.empty() &&
        matches_any({"*.c", "*.cc", "*.cpp", "*.cxx", "*.cu", "*.cuh", "*.h", "*.hpp", "*.hip"}, path) &&
        includes_torch(text()))
      native = path;
    append_once(suffixes, fs::path(path).extension());
    if (const std::string kept = kept_name(path); !kept.empty()) return write_file(folder / kept, text());
    if (!matches_any({"*.py", "*.egg-info/top_level.txt"}, path)) return;
    write_file(folder / "tree" / path, text());
    paths.push_back(path);
  };
  if (name.ends_with(".zip")) {
    const Archive archive(file, name);
    for (const Archive::Member& member : archive.members())
      take(member.name, member.size, [&] { return archive.read(member, python_file_limit + 1); });
  } else {
    TarReader archive(file, name);
    while (const std::optional<TarEntry> entry = archive.next()) {
      if (entry->kind == TarEntry::Kind::file)
        take(entry->path, entry->size, [&] { return archive.text(python_file_limit + 1); });
    }
  }
  write_file(folder / "paths", join(paths, "\n"));
  write_file(folder / "suffixes", join(suffixes, "\n"));
  write_file(folder / "native", native);
}

void fetch_source(const Package& source, const Cache& cache, const Network& network, const fs::path& folder) {
  if (source.url.is_local()) return unpack_source(source.url.path(), source.url.file(), folder);
  const Entry scratch = cache.scratch();
  RemoteFile remote(network, source.url.text(), scratch.path / "source");
  if (remote.size() > largest_source)
    throw BadBinary(fmt::format("{} is larger than {}", source.url.file(), byte_size(largest_source)));
  remote.spill();
  if (!source.sha256.empty()) require_hash(source, sha256_of_file(scratch.path / "source"));
  unpack_source(scratch.path / "source", source.url.file(), folder);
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

}  // namespace

bool is_source_archive(const std::string& name) {
  return matches_any({"*.tar.gz", "*.zip", "*.tar.bz2", "*.tar.xz", "*.tgz"}, name);
}

SourceArchive::SourceArchive(const Package& source, const Cache& cache, const Network& network) {
  const std::string identity = source.url.is_local()   ? cache.file_hash(source.url.path())
                               : source.sha256.empty() ? sha256(source.url.anonymous() + source.stamp)
                                                       : source.sha256;
  kept = cache.obtain(Key("source-records", 2).add("file", identity),
                      [&](const fs::path& folder) { fetch_source(source, cache, network, folder); });
}

std::string SourceArchive::text(const char* name) const {
  return fs::exists(kept.path / name) ? read_file(kept.path / name) : "";
}

Metadata SourceArchive::metadata() const {
  Metadata metadata = Metadata::parse(text("PKG-INFO"));
  if (metadata.requirements.empty()) metadata.requirements = egg_requirements(text("requires.txt"));
  return metadata;
}

}  // namespace matrix
