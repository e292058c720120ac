#include "services/install/carried_builds.hpp"

#include <fmt/format.h>

#include <set>

#include "services/install/export.hpp"
#include "services/install/link_tree.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

/// The folder of a state folder that has one folder for each build, named by the build's hash. That holds
/// either a single file, or a build's plain files under `plain_files`.
constexpr const char* carried_folder = "builds";
constexpr const char* plain_files = "files";

/// The file or the folder of plain files in `folder` that has the hash which the folder is named by; empty if
/// the folder holds anything else. Only we make folders that pass this test.
fs::path carried_in(const fs::path& folder) {
  if (folder.filename().native().size() != sha256("").size() || !fs::is_directory(fs::symlink_status(folder)))
    return {};
  const std::vector<fs::path> entries(fs::directory_iterator(folder), {});
  if (entries.size() != 1) return {};
  const fs::path& build = entries.front();
  const std::string hash =
      fs::is_directory(build) ? sha256_of_files(build, list_files(build)) : sha256_of_file(build);
  return hash == folder.filename() ? build : fs::path();
}

void copy_carried(const fs::path& build, const fs::path& folder) {
  if (fs::is_directory(build)) return copy_files(build, list_files(build), folder / plain_files);
  fs::copy_file(build, folder / build.filename());
}

/// The row and the hash of each build that passed.
std::set<std::pair<std::string, std::string>> passed_builds(const std::vector<Cell>& cells) {
  std::set<std::pair<std::string, std::string>> builds;
  for (const Cell& cell : cells) {
    // The hash becomes a part of a path, and comes from a database that another machine wrote.
    const bool is_hash =
        !cell.binary.empty() && cell.binary.find_first_not_of("0123456789abcdef") == std::string::npos;
    if (cell.state == State::pass && is_hash) builds.emplace(cell.extension, cell.binary);
  }
  return builds;
}

}  // namespace

void carry_builds(const Cache& cache, const std::vector<Cell>& cells, const fs::path& state) {
  const fs::path top = state / carried_folder;
  std::set<std::string> wanted;
  for (const auto& [row, hash] : passed_builds(cells)) {
    wanted.insert(hash);
    const fs::path build = artifact_path(cache, row, hash);
    if (build.empty() || is_inside(build.native(), (cache.root() / "wheels").native()) ||
        fs::exists(top / hash))
      continue;
    fs::create_directories(top);
    const ScratchFolder draft(top);
    fs::create_directory(draft / hash);
    copy_carried(build, draft / hash);
    fs::rename(draft / hash, top / hash);
  }
  std::error_code absent;
  for (const fs::path& folder : std::vector<fs::path>(fs::directory_iterator(top, absent), {})) {
    if (!wanted.contains(folder.filename()) && !carried_in(folder).empty()) fs::remove_all(folder);
  }
}

Strings adopt_builds(const Cache& cache, const std::vector<Cell>& cells, const fs::path& state) {
  Strings warnings;
  for (const auto& [row, hash] : passed_builds(cells)) {
    const fs::path folder = state / carried_folder / hash;
    if (!fs::exists(folder) || !artifact_path(cache, row, hash).empty()) continue;
    const fs::path build = carried_in(folder);
    if (build.empty()) {
      warnings.push_back(
          fmt::format("{} is no longer the build of {} that was tested", folder.string(), row));
      continue;
    }
    const Entry entry =
        cache.obtain(Key("builds", 1).add("carried", hash).add("name", build.filename().string()),
                     [&](const fs::path& target) { copy_carried(build, target); });
    record_artifact_path(cache, row, {.path = entry.path / build.filename(), .sha256 = hash});
  }
  return warnings;
}

}  // namespace matrix
