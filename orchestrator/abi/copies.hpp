#pragma once

#include "model/evidence.hpp"

namespace matrix {

/// A binary that is to be checked against the torch at hand.
struct ChosenBinary {
  std::string path;
  /// The torch versions for which the package has copies of the binary, if none is for this torch.
  Strings copies_for;
};

/// Whether a folder or the file's own name, below the package's `roots`, says which torch the binary is for.
bool is_named_for_a_torch(const std::string& path, const Strings& roots);

/// Chooses which of a package's binaries to check. Some packages have a copy for each torch, such as
/// torch-2.6/ and torch-2.7/, and load only one. Of such copies, the result keeps those that a probe tried to
/// load, and the copy for this torch or else the nearest version. All other binaries are kept. `roots` are
/// the package's top-level folders.
std::vector<ChosenBinary> choose_copies(const Strings& paths, const Strings& roots, const Evidence& evidence);

}  // namespace matrix
