#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace matrix {

/// One of the dynamic loader's complaints, taken apart.
struct LoaderError {
  enum class Kind { symbol, version, library, executable_stack };
  Kind kind = Kind::symbol;
  std::string file;     ///< The binary that has the need, where the message names it.
  std::string subject;  ///< The symbol, the version, or the library that was not found.
  std::string version;  ///< A symbol's version.
};

/// The first such complaint in `text`. A mangled name may go on in the lines below.
std::optional<LoaderError> find_loader_error(std::string_view text);

}  // namespace matrix
