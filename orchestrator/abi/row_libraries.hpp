#pragma once

#include <unordered_map>
#include <unordered_set>

#include "abi/loader.hpp"

namespace matrix {

/// A row's own libraries, which answer for a symbol in a time that does not grow with their number.
class RowLibraries {
 public:
  /// All are added before `about` is asked.
  void add(const Mapped* library);
  bool has(const Mapped* library) const { return members_.contains(library); }
  /// In their order, at least those that export the symbol or an overload of it, and the first that is at
  /// home in each of its scopes.
  Libraries about(const std::string& symbol);

 private:
  void index();

  Libraries all_;
  std::unordered_set<const Mapped*> members_;
  std::unordered_map<std::string, std::vector<std::size_t>> exporters_;  ///< By the name without parameters.
  std::unordered_map<std::string, std::size_t> homes_;
  bool indexed_ = false;
};

}  // namespace matrix
