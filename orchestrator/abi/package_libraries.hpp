#pragma once

#include <unordered_map>
#include <unordered_set>

#include "abi/loader.hpp"

namespace matrix {

/// An index of a package's own libraries. It finds the libraries that are relevant to a symbol in a time that
/// does not grow with their number.
class PackageLibraries {
 public:
  /// Adds a library. All libraries must be added before `about` is called.
  void add(const FoundLibrary* library);
  bool has(const FoundLibrary* library) const { return members_.contains(library); }
  /// The libraries that may explain a missing symbol, in the order in which they were added. The result has
  /// at least those that export the symbol or an overload, and the first that owns each of the symbol's
  /// scopes.
  Libraries about(const std::string& symbol);

 private:
  /// Fills `exporters_` and `scope_owners_`.
  void index();

  Libraries all_;
  std::unordered_set<const FoundLibrary*> members_;
  /// The indexes in `all_` of the libraries that export a name, by the name without its parameters.
  std::unordered_map<std::string, std::vector<std::size_t>> exporters_;
  /// The index of the first library that owns each scope.
  std::unordered_map<std::string, std::size_t> scope_owners_;
  bool indexed_ = false;
};

}  // namespace matrix
