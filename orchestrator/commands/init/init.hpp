#pragma once

#include "system/files/files.hpp"

namespace matrix {

struct InitOptions {
  std::string folder = ".";  ///< Or a source package.
  std::string output;
  Strings torches;
  bool workflow = false;
};

struct Initial {
  std::string package;
  fs::path matrix;
  std::vector<std::pair<fs::path, std::string>> files;  ///< Those that are not there yet, with their texts.
};

/// Writes nothing itself. Throws BadInput.
Initial propose_files(const InitOptions& options);

}  // namespace matrix
