#pragma once

#include "text/embedded.hpp"
#include "text/text.hpp"

namespace matrix {

/// The rows of an embedded file of tab-separated values, each as its columns. Lines that begin with # are
/// left out.
std::vector<Strings> read_table(const EmbeddedFiles& files, std::string_view name);

}  // namespace matrix
