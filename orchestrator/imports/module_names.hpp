#pragma once

#include <map>
#include <optional>

#include "imports/syntax.hpp"

namespace matrix::imports {

/// The names that a module has, as they are known without following its code: from its source, or from an
/// import that the torch database has recorded.
struct ModuleNames {
  struct Name {
    bool certain = false;  ///< The module always binds the name, and not only under some condition.
    /// The module that the name stands for, if it is known to be one. Empty for the submodule of that name.
    std::optional<std::string> module;
  };

  std::map<std::string, Name, std::less<>> names;
  Strings star_imports;        ///< The modules whose names this one takes with `import *`.
  bool open = false;           ///< The module may have any other name too.
  bool makes_modules = false;  ///< The module may have submodules that are no files.
  bool compiled = false;       ///< The module's names come from a binary, and so differ between builds.
  bool imported = false;       ///< The names are from a real import, which succeeded.
  std::string version;         ///< The recorded `__version__`, for torch itself.

  /// The names that a file binds at its top level, on any path. `package` is where its relative imports
  /// start.
  static ModuleNames of_source(const Syntax& syntax, std::string_view module, std::string_view package);

  /// Adds one entry of the stored form: "name", "?name" for one that is not certain, "name=MODULE",
  /// "<MODULE" for a star import, "@VERSION", and "*", "/", "!" and "+" for the four flags in their order.
  void add(std::string_view entry);
  /// The stored form, sorted. It starts with "", so that a module without names has an entry too.
  Strings entries() const;
};

/// The names of all modules of one build of torch, by module.
using NamesByModule = std::map<std::string, ModuleNames, std::less<>>;

/// The module that `from RELATIVE import` names in a file of `package`. Empty if that leaves the top package.
std::string absolute_name(std::string_view relative, std::string_view package);

}  // namespace matrix::imports
