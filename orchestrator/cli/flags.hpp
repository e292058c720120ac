#pragma once

#include "cli/command.hpp"
#include "session/options.hpp"

namespace matrix {

/// A command's `Options` struct, with functions that declare the flags that many commands share.
template <class Options>
struct Flags : Options {
  bool json = false;

  /// Returns the command's `own` options, followed by --json, --state and --cache.
  std::vector<Option> options(std::vector<Option> own) {
    own.push_back({"--json", &json, "", "Print the result as JSON"});
    own.push_back(
        {"--state", &this->state, "DIR", "Where runs and their logs are stored (default: .matrix)"});
    own.push_back(
        {"--cache", &this->cache, "DIR",
         "Where downloads, environments and builds are kept (default: MATRIX_CACHE, or the XDG cache)"});
    return own;
  }

  Option only_option() {
    return repeatable("--only", &this->only, "PATTERN",
                      "Use only cells whose id, row or column matches this shell pattern");
  }

  /// Returns the options of a command that reads a matrix file: the file, --only, --lock, --fresh, --rebuild,
  /// --refresh and --disk, then `own`, then --json, --state and --cache.
  std::vector<Option> matrix_options(std::vector<Option> own) {
    this->file = "matrix.yaml";
    own.insert(own.begin(),
               {{"file", &this->file, "FILE",
                 "The matrix file, or a built-in matrix such as quickstart (default: matrix.yaml)"},
                only_option(),
                {"--lock", &this->lock, "RUN",
                 "Use the exact files and commits of this run, state folder, or JSON of `run` or `plan`"},
                {"--fresh", &this->fresh, "", "Probe again, even where the verdict is cached"},
                {"--rebuild", &this->rebuild, "", "Build again, even where the build is cached"},
                {"--refresh", &this->refresh, "",
                 "Ask the index again, ignoring answers cached in the last ten minutes"},
                {"--disk", &this->disk, "SIZE",
                 "The most that the run may add to the disk (default: what is free, less a tenth or 2GB)"}});
    return options(std::move(own));
  }
};

}  // namespace matrix
