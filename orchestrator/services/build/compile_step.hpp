#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// The hidden command through which a build calls its compilers: `compile-step SEATS TALLY STEPS WORD...`.
inline constexpr const char* compile_command = "compile-step";

/// How one file was compiled.
struct CompileStep {
  fs::path folder;
  Strings variables;  ///< NAME=value
  Strings words;

  /// Such texts can be strung together, and `read_steps` parts them again.
  std::string text() const;
};
std::vector<CompileStep> read_steps(std::string_view text);

/// Makes a folder of so many seats. All builds that are given it compile no more files than that at once.
void make_seats(const fs::path& folder, int count);

/// Runs a compiler's command, and gives its exit status. One that compiles a file first waits for any equal
/// command to end, and for a seat. Then it adds a byte to `tally`, and itself to `steps` if there is that
/// file.
int compile_step(const fs::path& seats, const fs::path& tally, const fs::path& steps, const Strings& words);

}  // namespace matrix
