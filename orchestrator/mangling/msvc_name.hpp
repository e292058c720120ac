#pragma once

// The names of Microsoft's compiler, such as "?what@Error@c10@@UEBAPEBDXZ". A name may refer back to its own
// parts, so that 400 bytes stand for terabytes, which LLVM's demangler tries to write. This one gives up.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace matrix {

inline bool is_msvc_name(std::string_view symbol) { return symbol.starts_with('?'); }

/// The qualified name that a symbol begins with. The views point into the symbol.
struct MsvcName {
  struct Part {
    std::string text;
    std::string_view scope;  ///< Its spelling with that of those around it: "Error@c10@".
  };
  std::vector<Part> parts;  ///< Outermost first.
  bool special = false;     ///< The last part is no identifier, but a constructor, an operator or a table.
  std::string_view prefix;  ///< All of the symbol before its type.
};
std::optional<MsvcName> msvc_name_of(std::string_view symbol);

/// A symbol in the spelling of GNU's demangler, without access and calling convention.
struct MsvcDeclaration {
  std::string text;  ///< "c10::Error::what() const"
  std::string type;  ///< What a function returns, or a variable holds.
};
std::optional<MsvcDeclaration> msvc_declaration_of(std::string_view symbol);

}  // namespace matrix
