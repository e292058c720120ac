#pragma once

#include <map>

#include "abi/library.hpp"
#include "model/evidence.hpp"
#include "packages/metadata.hpp"

namespace matrix {

/// What is known of a package without running it.
struct PackageFacts {
  /// Where the files of a wheel that is not installed appear to be. Nothing on the disk is looked for there.
  static constexpr std::string_view site = "/site-packages/";

  struct File {
    Library library;
    std::string unreadable;  ///< Why the member is no library.
    Strings device_code;     ///< Read only for the torch database.
  };

  /// A library or a Python file that it installs.
  struct Owned {
    std::string path;          ///< From site-packages on.
    std::uint64_t digest = 0;  ///< Its size, above its CRC.
    bool replaced = false;     ///< It is installed, and the disk has another's file there.

    std::uint64_t size() const { return digest >> 32U; }
  };

  Metadata metadata;
  Strings roots;       ///< Its top-level folders and files.
  Strings binaries;    ///< Its shared libraries.
  Strings optional;    ///< Patterns of those that may fail to load.
  std::string cuda;    ///< Of a torch.
  std::string commit;  ///< Likewise.

  std::string identity;               ///< A wheel's hash, or where the index gives none, its URL and stamp.
  std::map<std::string, File> files;  ///< A wheel's libraries, by their paths under `site`.
  std::vector<Owned> owned;           ///< Only for the members of a whole set.
  bool may_use_torch = false;         ///< Likewise: a glance at its libraries did not rule that out.
  std::string published;              ///< The day on which the wheel was uploaded, if its index says.

  /// "name==version"
  std::string pin() const { return normal_name(metadata.name) + "==" + metadata.version; }
};

/// Packages that share one environment, whether it exists or not.
struct PackageSet {
  PythonFacts python;  ///< Without an `executable`, Python's own symbols are taken on trust.
  TorchFacts torch;
  std::vector<const PackageFacts*> packages;
  Strings library_path;   ///< LD_LIBRARY_PATH
  bool complete = false;  ///< Nothing will be installed but `packages`.
};

}  // namespace matrix
