#pragma once

// The files that a run keeps in the state folder beside the database: its logs and its lock file.

#include "store/store.hpp"

namespace matrix {

/// Makes the folder for a new run's logs, under a name that no file of the user's has.
fs::path start_logs(const fs::path& state, std::int64_t run);
/// The folder of a run's logs.
fs::path logs_of(const fs::path& state, std::int64_t run);
/// Removes the logs of a run. Any other file in their folder stays.
void remove_logs(const fs::path& state, std::int64_t run);
/// The path of the file that holds a run's resolved versions and hashes.
fs::path lock_file_of(const fs::path& state, std::int64_t run);

/// Writes the lock file of a run that has ended, and returns its path. To save space, the lock file and each
/// log become hard links to an earlier run's file where the two are equal.
fs::path finish_run_files(const Store& store, const fs::path& state, std::int64_t run);

}  // namespace matrix
