#pragma once

#include <optional>

#include "model/evidence.hpp"
#include "model/package.hpp"
#include "packages/metadata.hpp"
#include "system/cache/cache.hpp"

namespace matrix {

/// The downloaded or built files of a row (an extension), ready to be installed.
struct Artifact {
  enum class Form { wheel, folder, conda };

  Form form = Form::wheel;
  fs::path path;  ///< The wheel, the folder of plain files, or the conda environment that holds the package.
  std::string sha256;
  Metadata metadata;
  /// The files that it installs, relative to site-packages.
  Strings files;
  /// How the build went; empty for a row that was not built here.
  std::optional<BuildEvidence> build;

  /// The cache entry that has the files. Holding it keeps them from being pruned.
  Entry hold;

  /// The distinct first path components of `files`: the names that it installs at the top of site-packages.
  Strings top_level() const;
};

/// A package's requirements, without those that only an extra asks for. All other markers are left for uv to
/// evaluate.
Strings requirements_of(const Metadata& metadata, const Platform& platform);
/// `requirements` plus the requirements of `dependencies`, without torch and those dependencies themselves.
Strings with_dependency_requirements(const std::vector<const Artifact*>& dependencies, Strings requirements,
                                     const Platform& platform);

/// Reads a wheel's metadata and file list. Throws BadBinary if the file is no wheel, or is torch itself.
Artifact wheel_artifact(const fs::path& wheel, const std::string& sha256);
/// Describes a folder of plain files that are installed into site-packages as they are.
Artifact folder_artifact(const fs::path& folder, const std::string& package, const std::string& sha256);
/// Describes a conda package that is installed in `prefix`, among the packages that it needs.
Artifact conda_artifact(const fs::path& prefix, const Package& package);

/// The site-packages of a conda or virtual environment.
fs::path site_packages_of(const fs::path& prefix, const std::string& python);

}  // namespace matrix
