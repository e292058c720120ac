#pragma once

// These functions parse symbols mangled by Microsoft's compiler, such as "?what@Error@c10@@UEBAPEBDXZ". A
// name may refer back to its own parts, so that 400 bytes expand to terabytes. LLVM's demangler tries to
// write all of that; this parser gives up.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace matrix {

inline bool is_msvc_name(std::string_view symbol) { return symbol.starts_with('?'); }

/// The qualified name that a symbol begins with. The views point into the symbol.
struct MsvcName {
  /// One component of the name: a namespace, a class, or the symbol's own identifier.
  struct Part {
    std::string text;        ///< The component, demangled.
    std::string_view scope;  ///< The mangled component with those that enclose it: "Error@c10@".
  };
  std::vector<Part> parts;  ///< The components, outermost first.
  bool special = false;     ///< The last part is a constructor, an operator or a table, not an identifier.
  std::string_view prefix;  ///< The start of the symbol, up to where its type is encoded.
};
/// Parses the qualified name of a symbol. Empty if the name cannot be parsed.
std::optional<MsvcName> msvc_name_of(std::string_view symbol);

/// A symbol in the spelling of GNU's demangler, without access and calling convention.
struct MsvcDeclaration {
  std::string text;  ///< The name with its parameters: "c10::Error::what() const".
  std::string type;  ///< The return type of a function, or the type of a variable.
};
/// Demangles a whole symbol. Empty if the symbol cannot be parsed.
std::optional<MsvcDeclaration> msvc_declaration_of(std::string_view symbol);

}  // namespace matrix
