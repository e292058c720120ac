#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// The hidden subcommand through which a build calls its compilers, so that all builds share one limit on
/// parallel jobs: `compile-step JOB_SLOTS COUNT_FILE WORD...`.
inline constexpr const char* compile_command = "compile-step";

/// Fills `folder` with `count` lock files, one for each job slot. All builds that share the folder compile no
/// more than `count` files at once.
void make_job_slots(const fs::path& folder, int count);

/// Runs the compiler command `words`, and returns its exit status. A command that compiles a file first waits
/// for a free slot in the folder `job_slots`, and afterwards appends a byte to `count_file`.
int compile_step(const fs::path& job_slots, const fs::path& count_file, const Strings& words);

}  // namespace matrix
