#pragma once

namespace matrix {

/// What the dynamic loader would make of a row's binaries beside one torch, read from the files.
struct Linkage {
  bool inspected = false;
};

}  // namespace matrix
