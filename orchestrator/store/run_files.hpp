#pragma once

#include "store/store.hpp"

namespace matrix {

/// The folder of a run's logs.
fs::path logs_of(const fs::path& state, std::int64_t run);
/// Removes the logs of a run. Any other file in their folder stays.
void remove_logs(const fs::path& state, std::int64_t run);
/// The file of a run's lock.
fs::path lock_file_of(const fs::path& state, std::int64_t run);

/// Writes the lock file of a run that has ended, and gives its path. That file, and each log, becomes a hard
/// link to an earlier run's where nothing in the lock or the log has changed.
fs::path settle_files(const Store& store, const fs::path& state, std::int64_t run);

}  // namespace matrix
