#pragma once

#include "packages/platform.hpp"
#include "text/text.hpp"

namespace matrix {

/// The Linux machine that a verdict is about. What is empty is unknown.
struct Machine {
  std::string name;
  std::string cpu;
  std::string glibc;
  Strings library_folders;  ///< Where its loader looks when nothing else leads to a library.

  Platform with_python(std::string python) const { return {cpu, glibc, std::move(python)}; }
};

}  // namespace matrix
