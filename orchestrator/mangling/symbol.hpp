#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "text/text.hpp"

namespace matrix {

// These functions read what a symbol's name says: its namespace, its C++ ABI and its demangled form.

/// The namespaces and classes that a symbol is declared in, read from the start of its name. Parameters are
/// ignored. The views point into the name that was parsed.
struct SymbolScopes {
  bool mangled = false;  ///< The name is a mangled C++ name, not a C name.
  /// The symbol belongs to the C++ runtime: it is in `std`, or an operator such as `new`.
  bool standard = false;
  /// The enclosing names and then the symbol's own, outermost first. Each entry includes the entries before
  /// it: "3c10", "3c105Error".
  std::vector<std::string_view> scopes;
  /// For a name outside any namespace, the leading words, which serve as one: "aoti_" and "aoti_torch_".
  std::vector<std::string_view> words;
};
/// Reads the scopes from a C name, or from a name mangled by GCC, Clang or MSVC.
SymbolScopes scopes_of(std::string_view name);

/// Whether the symbol is declared in `c10`, `at`, `torch` or `caffe2`.
bool in_torch_namespace(std::string_view name);
/// Whether the symbol belongs to pybind11's converter for a type of torch's, which torch defines.
bool is_torch_caster(std::string_view name);
/// Whether the name is one that Python reserves for its C API.
bool is_python_symbol(std::string_view name);

/// The prefixes that the mangled names of all overloads of a C++ symbol begin with, whatever their ABI. Empty
/// for a C name.
Strings overload_prefixes(std::string_view name);

/// The name as source code spells it. A C name, or a name that does not demangle, is returned unchanged.
std::string demangle(const std::string& name);
/// Removes the marks of a standard library or a string ABI, such as "__cxx11::", from a demangled name.
std::string without_abi(std::string demangled);
/// A demangled name for people: `std::string` and the like are shortened, and the ABI still shows.
std::string readable(const std::string& name);

/// Which C++ library a symbol was compiled for, as far as its name shows.

/// Which C++ standard library code was compiled for: libstdc++ with _GLIBCXX_USE_CXX11_ABI set to 0
/// (`old_string`) or to 1 (`new_string`), or LLVM's libc++.
enum class CxxAbi { unknown, old_string, new_string, libcxx };
/// The ABI that a mangled name shows; `unknown` if the name shows none.
CxxAbi abi_of(const std::string& name);

}  // namespace matrix
