#pragma once

#include <memory>

#include "imports/syntax.hpp"

namespace matrix {

/// The size of the largest Python file that is parsed.
constexpr std::size_t python_file_limit = 4'000'000;

/// Parses Python source with tree-sitter. A file that is too large, nested too deeply or no Python 3 gives a
/// result with an `error` and no statements. Safe for many threads.
std::shared_ptr<const imports::Syntax> parse_python(std::string source);

}  // namespace matrix
