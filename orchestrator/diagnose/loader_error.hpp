#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace matrix {

/// An error message of glibc's dynamic loader, parsed.
struct LoaderError {
  /// What the loader could not find, or for `executable_stack`, could not enable.
  enum class Kind { symbol, version, library, executable_stack };
  Kind kind = Kind::symbol;
  std::string file;     ///< The binary that failed to load; empty if the message does not name it.
  std::string subject;  ///< The symbol, the version, or the library that was not found.
  std::string version;  ///< The version of the missing symbol, if the message gives one.
};

/// Every error that `find_loader_error` knows has one of these phrases.
extern const std::initializer_list<std::string_view> loader_phrases;

/// The first error of the loader in `text`; empty if there is none. A mangled name may continue on the
/// following lines.
std::optional<LoaderError> find_loader_error(std::string_view text);

}  // namespace matrix
