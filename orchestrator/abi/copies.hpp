#pragma once

#include "model/evidence.hpp"

namespace matrix {

/// A binary that counts beside the torch at hand.
struct ChosenBinary {
  std::string path;
  Strings copies_for;  ///< See BinaryLinkage.
};

/// Some packages have a folder for each torch, such as torch-2.6/ and torch-2.7/, and load from one. Of
/// such copies this keeps those that a probe came to; or else the one for this torch, or the nearest.
std::vector<ChosenBinary> choose_copies(const Strings& paths, const Evidence& evidence);

}  // namespace matrix
