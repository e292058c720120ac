#pragma once

#include "model/matrix_file.hpp"
#include "system/files/files.hpp"
#include "text/embedded.hpp"

namespace matrix {

/// Returns the files matrices/*.yaml, which are compiled into the program.
const EmbeddedFiles& shipped_matrices();
/// Whether `file` is not on disk and names a built-in matrix, as "quickstart" or "matrices/quickstart.yaml"
/// does.
bool is_shipped_matrix(const fs::path& file);
/// Whether an argument that may also be a package names a matrix file, or a shipped matrix.
bool names_matrix_file(const std::string& argument);
/// Whether `file` is on disk and holds a matrix without a fault.
bool is_matrix_file(const fs::path& file);

/// Reads and checks a matrix file and the recipes that it names. Any fault is a BadInput with its file and
/// line.
MatrixFile read_matrix(const fs::path& file);
/// Like `read_matrix`, but for `text`. `file` serves for messages and relative paths.
MatrixFile parse_matrix(const std::string& text, const fs::path& file);

}  // namespace matrix
