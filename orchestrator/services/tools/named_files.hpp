#pragma once

#include "services/tools/toolbox.hpp"

namespace matrix {

/// Adds to a key the files and folders that commands name by absolute paths, such as a script from outside
/// the source tree, and what lies in the folders of `env`'s search paths. Each of `texts` is a word or shell
/// text. What a command only redirects its output to is left out, as are the system's folders and the cache.
void add_named_files(Key& key, const Toolbox& tools, const Strings& texts, const StringMap& env);

}  // namespace matrix
