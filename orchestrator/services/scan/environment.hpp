#pragma once

#include "abi/package_facts.hpp"
#include "imports/follow.hpp"
#include "model/findings.hpp"
#include "system/files/files.hpp"

namespace matrix {

/// An installed distribution, or a package without one, that has a binary that uses torch, or is a plug-in of
/// torch.
struct FoundExtension : PackageFacts {
  /// The modules to import, in order, to load the extension; empty if no import loads it.
  Strings modules;
  /// True if pip or uv installed it from a wheel, and not from a source tree.
  bool published = false;
  /// True if it has an entry point in `torch.backends`, which `import torch` loads.
  bool is_plugin = false;
  /// The imports that are followed on paper: the package's own top import, or those that the user named.
  std::vector<imports::Statement> statements;
};

/// The torch extensions that are installed in a Python environment.
struct EnvironmentScan {
  std::vector<FoundExtension> extensions;  ///< Only the copies that Python would import.
  /// For torch and for each extension's packages, every copy on the path. The one that Python imports is
  /// first.
  std::vector<std::vector<InstalledCopy>> copies;
  /// True if conda installed the torch.
  bool torch_from_conda = false;
};

/// Whether pip or uv installed the distribution with this `.dist-info` or `.egg-info` from a wheel.
bool is_from_wheel(const fs::path& info);

/// Searches an interpreter's path for extensions of torch, by reading files alone. The packages whose
/// normalized names are in `also` count even without binaries.
EnvironmentScan scan_environment(const PythonFacts& python, const Strings& also = {});

}  // namespace matrix
