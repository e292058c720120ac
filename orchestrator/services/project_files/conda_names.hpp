#pragma once

// These functions read conda's names for packages, files and platforms.

#include <optional>

#include "model/package.hpp"
#include "packages/platform.hpp"

namespace matrix {

/// The name under which pip lists a conda package: conda's "pytorch" and "pytorch_scatter" are "torch" and
/// "torch-scatter". This is a guess, for use before the package's files are read.
std::string distribution_of_conda(const std::string& name);
/// The package at a URL that ends in NAME-VERSION-BUILD.conda or .tar.bz2, perhaps with a hash after a '#'.
/// Empty for any other text.
std::optional<Package> conda_package_at(const std::string& address);
/// The build string in the name of a package's file.
std::string conda_build_of(const Package& package);
/// The minor version of the package "python", such as "3.10". Empty if there is no such package.
std::string python_among(const Packages& packages);

/// conda's name for a platform, such as "linux-64".
std::string conda_subdir(const PlatformName& platform);
/// The reverse of `conda_subdir`. Empty for "noarch", and for a platform that cannot be judged.
PlatformName platform_of_subdir(const std::string& subdir);

}  // namespace matrix
