#include "services/install/export.hpp"

#include <fmt/format.h>

#include "model/json.hpp"
#include "services/install/link_tree.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

Key whereabouts(const std::string& row, const std::string& hash) {
  return Key("notes", 1).add("whereabouts of", row).add("sha256", hash);
}

/// The archive that an installed conda package came from: it lies beside the folder that it was unpacked to.
fs::path conda_archive(const Cache& cache, const Artifact& artifact) {
  const std::string stem = artifact.metadata.name + "-" + artifact.metadata.version + "-";
  std::error_code ignored;
  fs::recursive_directory_iterator walk(cache.root() / "conda/pkgs", ignored);
  for (const fs::directory_entry& entry : walk) {
    const std::string name = entry.path().filename();
    if (fs::exists(entry.path() / "info/index.json", ignored)) walk.disable_recursion_pending();
    if (name.starts_with(stem) && entry.is_regular_file() && cache.file_hash(entry) == artifact.sha256)
      return entry;
  }
  return {};
}

/// Gives the reason if the probed bytes cannot be had.
std::string copy_build(const Cache& cache, ExportedBuild& build, const fs::path& top) {
  const auto noted = cache.read_note(whereabouts(build.row, build.binary));
  if (!noted) return "the cache does not have it";
  const fs::path source = cache.root() / *noted;
  if (!fs::exists(source)) return source.string() + " is gone";
  const fs::path target = top / build.folder;
  const bool is_folder = fs::is_directory(source);
  const Strings names = is_folder ? list_files(source) : Strings{source.filename()};
  if (is_folder) {
    copy_files(source, names, target);
  } else {
    fs::create_directories(target);
    fs::copy_file(source, target / names[0]);
  }
  for (const std::string& name : names) {
    if (!fs::is_symlink(target / name))
      build.files.push_back({build.folder + "/" + name, sha256_of_file(target / name)});
  }
  const std::string hash = is_folder ? sha256_of_files(target, names) : build.files.at(0).sha256;
  return hash == build.binary ? "" : fmt::format("{} now has the hash {}", source.string(), hash);
}

/// As `sha256sum --check` reads them.
std::string checksums(const ExportManifest& manifest) {
  std::string text;
  for (const ExportedBuild& build : manifest.builds) {
    for (const ExportedFile& file : build.files) {
      const std::string name = replace_all(replace_all(file.path, "\\", "\\\\"), "\n", "\\n");
      text += fmt::format("{}{}  {}\n", name == file.path ? "" : "\\", file.sha256, name);
    }
  }
  return text;
}

void fill(const Cache& cache, ExportManifest& manifest, const fs::path& folder,
          const std::function<void(const fs::path&)>& finish) {
  const ScratchFolder staging(folder);
  Strings faults;
  for (ExportedBuild& build : manifest.builds) {
    const std::string fault = copy_build(cache, build, staging.path());
    if (!fault.empty())
      faults.push_back(
          fmt::format("{}/{} was probed as {}, but {}", build.row, build.python, build.binary, fault));
  }
  if (!faults.empty()) {
    throw InfrastructureError(
        State::unavailable,
        fmt::format("nothing is exported, since tested bytes are missing:\n  {}\nA new build may "
                    "differ from them. Run the matrix again, and export that run.",
                    join(faults, "\n  ")));
  }
  finish(staging.path());
  for (const fs::path& part : std::vector<fs::path>(fs::directory_iterator(staging.path()), {}))
    fs::rename(part, folder / part.filename());
  write_file(folder / "SHA256SUMS", checksums(manifest));
  write_file(folder / "manifest.json", to_json_text(manifest, JsonLayout::indented) + "\n");
}

}  // namespace

void record_artifact_path(const Cache& cache, const std::string& row, const Artifact& artifact) {
  if (artifact.sha256.empty()) return;
  const fs::path path =
      artifact.form == Artifact::Form::conda ? conda_archive(cache, artifact) : artifact.path;
  const Key key = whereabouts(row, artifact.sha256);
  // Relative, so that the cache can move.
  const std::string place =
      is_inside(path.string(), cache.root().string()) ? path.lexically_relative(cache.root()) : path;
  if (!place.empty() && cache.read_note(key) != place) cache.write_note(key, place);
}

fs::path artifact_path(const Cache& cache, const std::string& row, const std::string& hash) {
  const auto noted = cache.read_note(whereabouts(row, hash));
  return noted && fs::exists(cache.root() / *noted) ? cache.root() / *noted : fs::path();
}

void write_export(const Cache& cache, ExportManifest& manifest, const fs::path& folder,
                  const std::function<void(const fs::path&)>& finish) {
  std::error_code error;
  const bool is_new = fs::create_directories(folder, error);
  if (error) throw BadInput(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
  // An older wheel among the new ones would be shipped with them.
  if (!fs::is_empty(folder))
    throw BadInput(folder.string() + " is not empty; export needs a new or empty folder");
  try {
    fill(cache, manifest, folder, finish);
  } catch (...) {
    if (is_new) fs::remove(folder, error);
    throw;
  }
}

}  // namespace matrix
