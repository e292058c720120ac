#pragma once

// pytest takes its settings from the nearest folder above the tests that has any, and loads each conftest.py
// below that. The folders of a cell lie in the cache, often under the user's home, which must have no say.

#include "system/files/files.hpp"

namespace matrix {

/// Makes pytest's search for settings end in this folder of ours.
void stop_pytest_search_at(const fs::path& folder);

/// Makes that search end in the copy of a source tree, whose project lies in `source / folder`. The copy
/// stays as it is if the project has settings of its own, or if there is nothing to find above it.
void keep_pytest_inside(const fs::path& source, const fs::path& folder);

}  // namespace matrix
