#pragma once

#include "imports/python_files.hpp"
#include "packages/platform.hpp"

namespace matrix::imports {

/// One package of a set, as `import` sees it.
struct Distribution {
  std::string name;  ///< The normalized name.
  std::string version;
  std::shared_ptr<const PythonFiles> files;  ///< Null for a torch whose names are recorded.
  /// Whether the package's code is followed. Otherwise only the names that its files bind are looked up,
  /// which is much cheaper.
  bool followed = false;
  bool is_source = false;  ///< The package has yet to be built, which may add files to it.
  bool is_plugin = false;  ///< `import torch` loads the package, which may add names to torch.
  bool is_users_code = false;

  /// The recorded names of a module of torch; null for a module that it lacks.
  std::function<const ModuleNames*(std::string_view module)> recorded;
  bool same_build = false;  ///< The names were recorded from this very build, and not only this release.
  std::string own_version;  ///< `torch.__version__`
};

/// The packages that an import can reach, and the Python that runs it.
struct ImportSet {
  std::vector<Distribution> packages;  ///< In the order of Python's search.
  Platform platform;
  bool complete = false;  ///< Nothing else is installed, so a module that no package has is absent.
  Strings maybe_present;  ///< The top-level modules that a complete set may have beside its packages.
  Strings variables;      ///< The environment variables that are known to be set, beside the system's.
  /// Whether some recorded release of torch has this dotted name.
  std::function<bool(const std::string& name)> some_torch_has = [](const std::string&) { return false; };
};

}  // namespace matrix::imports
