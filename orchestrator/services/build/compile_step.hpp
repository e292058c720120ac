#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// The hidden subcommand through which a build calls its compilers, so that all builds share one limit on
/// parallel jobs, and their objects: `compile-step JOB_SLOTS BUILD_FOLDER WORD...`.
inline constexpr const char* compile_command = "compile-step";
/// The hidden subcommand that is called between ccache's preprocessor and its look-up: `await-compile FILE`.
inline constexpr const char* await_command = "await-compile";
/// The file in a build's folder that gains a byte for each compiled file.
inline constexpr const char* compile_count_file = "tally";

/// Fills `folder` with `count` lock files, one for each job slot. All builds that share the folder compile no
/// more than `count` files at once.
void make_job_slots(const fs::path& folder, int count);

/// Runs the compiler command `words`, and returns its exit status. A command that compiles a file first waits
/// for a free slot in the folder `job_slots`. If `build_folder` is prepared for FixedPaths, it gets those.
int compile_step(const fs::path& job_slots, const fs::path& build_folder, const Strings& words);

/// Waits while another build compiles the same `preprocessed` text with the same flags, so that ccache then
/// has the object. The job slot is free meanwhile. Later callers wait until this call's `compile_step` has
/// ended.
void await_same_compile(const fs::path& preprocessed);

}  // namespace matrix
