#pragma once

#include <optional>

#include "abi/package_facts.hpp"
#include "model/machine.hpp"
#include "services/trees/file_tree.hpp"

namespace matrix {

/// A package whose files lie in a tree. The paths of its `roots` and `binaries` are the tree's.
struct InstalledPackage {
  PackageFacts facts;
  std::string site;         ///< The folder on Python's path that holds the package.
  bool uses_torch = false;  ///< Whether any of its binaries does.
  bool from_conda = false;
  bool from_wheel = false;  ///< Whether an installer took it from a wheel, and not from a source tree.
  std::optional<NoVerdict> trouble;  ///< Why the package cannot be judged, if it cannot.
};

/// An environment that is read from its files, and never run: a folder, an image or conda's packages.
struct InstalledSet {
  std::shared_ptr<const FileTree> files;
  /// Whether the tree is a whole system, so that no file of this host counts.
  bool is_system = false;
  std::string python;  ///< Such as "3.12". Empty if the files do not tell.
  /// The interpreter, the library path, the folders that the tree supplies and, if there is one, torch.
  /// `packages` is left empty.
  PackageSet base;
  std::vector<InstalledPackage> packages;  ///< These include torch.
  MachineSpec machine;                     ///< What the files show of the machine.
  Strings library_folders;                 ///< For a system, the folders that its loader searches.
  std::string conda_torch;  ///< The spec of a torch that conda installed, such as "pytorch=2.1.0=cpu_0".
  Strings conda_channels;
  std::string bundled_driver;  ///< The version of the libcuda for forward compatibility that a system has.
  Strings warnings;

  /// The package with this normalized name; null if there is none.
  const InstalledPackage* find(const std::string& name) const;
  /// `stated`, with the libraries of this system if the tree is one.
  Machine machine_for(Machine stated) const;
};

/// Serves the files of an installed set from its tree, and all others from `host`.
class InstalledSource : public LibrarySource {
 public:
  /// Without a set, every file is the host's.
  InstalledSource(const InstalledSet* set, LibrarySource& host) : set_(set), host_(host) {}

  const Library* open(const std::string& path) override;
  bool exists(const std::string& path) override;

 private:
  bool is_in_tree(const std::string& path) const;

  const InstalledSet* set_;
  LibrarySource& host_;
};

}  // namespace matrix
