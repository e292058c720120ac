#include "abi/libstdcxx.hpp"

#include "abi/library.hpp"
#include "text/table.hpp"

namespace matrix {

const EmbeddedFiles& abi_tables();

const StringMap& libstdcxx_symbols() {
  static const StringMap versions = [] {
    StringMap found;
    for (const Strings& row : read_table(abi_tables(), "libstdcxx.tsv")) found.emplace(row.at(1), row.at(0));
    return found;
  }();
  return versions;
}

std::string libstdcxx_since(const std::string& symbol) { return lookup(libstdcxx_symbols(), symbol); }

std::string oldest_libstdcxx(const BinaryTraits& traits) {
  std::string oldest = traits.glibcxx;
  keep_newest(oldest, libstdcxx_since("CXXABI_" + traits.cxxabi));
  return oldest;
}

}  // namespace matrix
