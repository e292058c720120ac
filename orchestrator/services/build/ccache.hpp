#pragma once

#include "services/build/compilers.hpp"

namespace matrix {

/// The host's ccache, with the settings under which it gives the bytes that the compiler would.
class Ccache {
 public:
  explicit Ccache(const Toolbox& tools) : tools_(tools) {}

  /// The program; empty if it is not installed.
  const fs::path& program() const { return program_; }
  /// Whether a build with these compilers may go through ccache.
  bool serves(const Compiler& compiler) const;
  /// The variables for such a build. A helper script is written to `scratch` or, where ccache could not name
  /// it there, to `programs`, which is on the build's PATH.
  StringMap variables(const Compiler& compiler, const fs::path& scratch, const fs::path& programs) const;
  /// The folders in which ccache keeps objects for a build with the variables `env`. They are no inputs.
  Strings storage(const StringMap& env) const;

 private:
  const Toolbox& tools_;
  const fs::path program_ = find_program("ccache", tools_.scrubbed.at("PATH"));
};

}  // namespace matrix
