#pragma once

#include "text/text.hpp"

namespace matrix {

/// A conflict between packages that are installed together. No package has the fault by itself. The `kind`
/// says what the other fields mean.
struct Clash {
  enum class Kind {
    shared_path,    ///< `package` and `other` install different files at the paths in `items`.
    lacks_symbols,  ///< `library`, from `package`, lacks the symbols in `items`, which `other` needs.
    absent,  ///< torch requires `package`, which is missing, and no package has the libraries in `items`.
    other_version,    ///< torch requires another version of `package`.
    other_cuda,       ///< `package` is for the CUDA version in `items`, and torch is not.
    shared_namespace  ///< `package` and `other` both claim the operator namespaces in `items`.
  };

  Kind kind = Kind::shared_path;
  std::string package;  ///< "name==version", or the folder of a library that no package owns.
  std::string other;    ///< The second package, or the library that needs the symbols.
  std::string library;  ///< The file name of the library concerned, if there is one.
  Strings items;        ///< Paths, symbols, libraries, a CUDA version or namespaces, by `kind`.
  std::string wanted;   ///< The requirement to install in place of `package`; empty if none is known.
  std::string
      overwritten_package;  ///< The package whose copy of `library` is, or may be, overwritten by `package`.
};

}  // namespace matrix
