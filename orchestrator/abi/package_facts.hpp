#pragma once

#include <algorithm>
#include <map>
#include <memory>

#include "abi/library.hpp"
#include "model/evidence.hpp"
#include "packages/metadata.hpp"

namespace matrix {

namespace imports {
class PythonFiles;
}  // namespace imports

/// What is known of a package without running it.
struct PackageFacts {
  /// The imaginary folder where the files of a wheel that is not installed appear to be. The disk is never
  /// searched there.
  static constexpr std::string_view site = "/site-packages/";

  /// One shared library in the wheel.
  struct File {
    Library library;
    std::string unreadable;  ///< Why the file cannot be read as a library; empty if it can.
    Strings device_code;     ///< The file's GPU targets. They are read only for the torch database.
  };

  /// A library or a Python file that the package installs.
  struct Owned {
    std::string path;          ///< The path, relative to site-packages.
    std::uint64_t digest = 0;  ///< The file's size in the upper 32 bits, and its CRC in the lower.
    bool replaced = false;     ///< The package is installed, but the file on the disk is another package's.
    std::uint32_t batch = 0;   ///< Which of the wheel's Python files are fetched together with this one.

    std::uint64_t size() const { return digest >> 32U; }
  };

  /// What is known of the package's Python.
  struct Python {
    std::shared_ptr<const imports::PythonFiles> files;  ///< Null if the files are not at hand.
    bool uses_torch = false;
    bool is_plugin = false;      ///< The package has an entry point that `import torch` loads.
    bool is_published = false;   ///< The package is installed, and pip or uv took it from a wheel.
    bool is_source = false;      ///< The files are those of a source package.
    bool is_users_code = false;  ///< The files are the user's own, and every one of them is judged.
    std::string native_source;   ///< A file of a source package that includes torch's headers.
    std::string own_version;     ///< `torch.__version__`, if the package is torch.
  };

  Metadata metadata;
  Strings roots;       ///< The package's top-level folders and files.
  Strings binaries;    ///< The paths of the package's shared libraries.
  Strings optional;    ///< Patterns of the libraries that may fail to load.
  std::string cuda;    ///< The CUDA version, if the package is torch.
  std::string commit;  ///< The git commit, if the package is torch.

  std::string identity;  ///< The wheel's hash, or if the index gives none, the wheel's URL, size and age.
  std::map<std::string, File> files;  ///< A wheel's libraries, by their paths under `site`.
  std::vector<Owned> owned;           ///< Filled for an extension, and for each package of a whole set.
  /// A quick scan of the libraries did not rule out torch. Set only when `owned` is filled.
  bool may_use_torch = false;
  bool binds_lazily = false;  ///< The package's Python code names RTLD_LAZY.
  std::string published;      ///< The day on which the wheel was uploaded, if its index says.
  Python python;

  /// The requirement "name==version" for this package.
  std::string pin() const { return normal_name(metadata.name) + "==" + metadata.version; }
};

/// Packages that share one environment, which may be installed or only planned.
struct PackageSet {
  /// The interpreter. Without an `executable`, Python's own symbols are assumed to exist.
  PythonFacts python;
  TorchFacts torch;
  std::vector<const PackageFacts*> packages;
  Strings library_path;   ///< LD_LIBRARY_PATH
  bool complete = false;  ///< Nothing will be installed but `packages`.
  /// For packages that are read from an image or another tree of files, the folders that come with them.
  Strings folders;

  /// Whether the path lies in one of `folders`.
  bool has_folder(const std::string& path) const {
    return std::ranges::any_of(folders, [&](const std::string& folder) { return is_inside(path, folder); });
  }
};

}  // namespace matrix
