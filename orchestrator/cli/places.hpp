#pragma once

#include "cli/command.hpp"
#include "system/files/files.hpp"

namespace matrix {

/// The options that every command with a use for them shares.
struct Places {
  std::string state = ".matrix";
  std::string cache;
  bool json = false;

  /// `own`, followed by --json, --state and --cache.
  std::vector<Option> options(std::vector<Option> own) {
    own.push_back({"--json", &json, "", "Print the result as JSON"});
    own.push_back({"--state", &state, "DIR", "Where runs and their logs are stored (.matrix)"});
    own.push_back({"--cache", &cache, "DIR",
                   "Where downloads, environments and builds are kept (MATRIX_CACHE, or the XDG cache)"});
    return own;
  }
};

}  // namespace matrix
