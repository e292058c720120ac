#pragma once

#include "model/matrix_file.hpp"
#include "system/files/files.hpp"
#include "text/embedded.hpp"

namespace matrix {

/// matrices/*.yaml
const EmbeddedFiles& shipped_matrices();
/// Whether there is no such file, and it names a shipped one: as "quickstart" or "matrices/quickstart.yaml".
bool is_shipped_matrix(const fs::path& file);

/// Reads and checks a matrix file and the recipes that it names. Any fault is a BadInput with its file and
/// line.
MatrixFile read_matrix(const fs::path& file);
/// The same for text that stands for `file`.
MatrixFile parse_matrix(const std::string& text, const fs::path& file);

}  // namespace matrix
