#pragma once

#include "cli/command.hpp"
#include "commands/options.hpp"

namespace matrix {

/// A command's options, with the flags that many share.
template <class Options>
struct Flags : Options {
  bool json = false;

  /// `own`, followed by --json, --state and --cache.
  std::vector<Option> options(std::vector<Option> own) {
    own.push_back({"--json", &json, "", "Print the result as JSON"});
    own.push_back({"--state", &this->state, "DIR", "Where runs and their logs are stored (.matrix)"});
    own.push_back({"--cache", &this->cache, "DIR",
                   "Where downloads, environments and builds are kept (MATRIX_CACHE, or the XDG cache)"});
    return own;
  }

  Option only_option() {
    return repeatable("--only", &this->only, "PATTERN",
                      "Keep to the cells whose id, row or column matches this shell pattern");
  }

  /// The file, --only, --lock, --fresh, --rebuild and --refresh, then `own`, then those three.
  std::vector<Option> matrix_options(std::vector<Option> own) {
    own.insert(
        own.begin(),
        {{"file", &this->file, "FILE", "The matrix file, or a shipped one's name, such as quickstart", true},
         only_option(),
         {"--lock", &this->lock, "RUN",
          "Use the very files and commits of this run, state folder, or JSON of `run` or `plan`"},
         {"--fresh", &this->fresh, "", "Probe again, even where the verdict is cached"},
         {"--rebuild", &this->rebuild, "", "Build again, though nothing is known to have changed"},
         {"--refresh", &this->refresh, "",
          "Ask the index again, even what it answered in the last ten minutes"}});
    return options(std::move(own));
  }
};

}  // namespace matrix
