#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "text/text.hpp"

namespace matrix {

/// Where a symbol lives, read from the start of its name. Parameters play no part. The views point into
/// the name that was parsed.
struct SymbolPlace {
  bool mangled = false;
  bool standard = false;  ///< It is the C++ runtime's: in `std`, or an operator such as `new`.
  /// The enclosing names and then its own, outermost first, each with those before it: "3c10", "3c105Error".
  std::vector<std::string_view> scopes;
  /// For a name outside any namespace, its leading words: "aoti_" and "aoti_torch_".
  std::vector<std::string_view> words;
};
SymbolPlace place_of(std::string_view name);

/// Whether the symbol is declared in `c10`, `at`, `torch` or `caffe2`.
bool in_torch_namespace(std::string_view name);
/// Whether the symbol belongs to pybind11's converter for a type of torch's, which torch defines.
bool is_torch_caster(std::string_view name);
/// Whether the name is one that Python reserves for its C API.
bool is_python_symbol(std::string_view name);

/// How the mangled names of all overloads of a C++ symbol begin, whatever their ABI. None for a C name.
Strings overload_prefixes(std::string_view name);

/// The name as its source spells it; a C name, or one that does not demangle, as it is.
std::string demangle(const std::string& name);
/// A demangled name with what sets the standard libraries and their string ABIs apart taken out.
std::string without_abi(std::string demangled);
/// A demangled name for people: `std::string` and the like are shortened, and the ABI still shows.
std::string readable(const std::string& name);

/// Which C++ library a symbol was compiled for, as far as its name shows.

enum class CxxAbi { unknown, old_string, new_string, libcxx };
CxxAbi abi_of(const std::string& name);

}  // namespace matrix
