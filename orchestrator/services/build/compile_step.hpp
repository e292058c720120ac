#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// The hidden command through which a build calls its compilers: `compile-step SEATS TALLY WORD...`.
inline constexpr const char* compile_command = "compile-step";

/// Makes a folder of so many seats. All builds that are given it compile no more files than that at once.
void make_seats(const fs::path& folder, int count);

/// Runs a compiler's command, and gives its exit status. A command that compiles a file first waits for a
/// seat, and afterwards adds a byte to `tally`.
int compile_step(const fs::path& seats, const fs::path& tally, const Strings& words);

}  // namespace matrix
