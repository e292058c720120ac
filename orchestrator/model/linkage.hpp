#pragma once

#include <optional>

#include "mangling/symbol.hpp"
#include "model/gpu.hpp"
#include "packages/version_ranges.hpp"

namespace matrix {

/// Which library ought to define a symbol.
enum class Owner {
  own,  ///< The extension itself, or no library that is in sight.
  torch,
  runtime,  ///< The C++ runtime, for a symbol that is imported without a version.
  system,   ///< The C or C++ library, for a symbol that is imported with a version.
  python,
  other  ///< Some other library.
};

/// How a missing symbol differs from the most similar symbol that exists.
enum class SymbolDifference {
  none_similar,  ///< No similar symbol exists.
  string_abi,    ///< The two differ in _GLIBCXX_USE_CXX11_ABI.
  stdlib,        ///< One is for libc++, and the other for libstdc++.
  parameters,    ///< The two are overloads with different parameters.
  linkage,       ///< Only one of the two is `extern "C"`.
  unlinked       ///< The symbol itself exists, but in a library that the binary does not link.
};

/// A symbol that a binary imports, and that no library in its scope defines.
struct MissingSymbol {
  std::string name;     ///< The mangled name.
  std::string version;  ///< The symbol version that the binary asks for, if any.
  Owner owner = Owner::own;
  std::string library;  ///< The library that has the similar symbol, or else should have the missing one.
  SymbolDifference difference = SymbolDifference::none_similar;
  std::string similar_symbol;  ///< The mangled name of the most similar symbol that exists, if any.
  bool lazy = false;           ///< Under RTLD_LAZY, nothing fails until the function is called.
};

/// A symbol version that the library which was found does not define.
struct MissingVersion {
  std::string version;  ///< "GLIBC_2.29"
  std::string library;  ///< The library's path.
  std::string newest;   ///< The newest version of that family that the library does define.
};

/// A C++ runtime symbol that is imported without a version, and that either torch or the host defines, but
/// not both. The binary may stop loading with another torch or on another host.
struct BorrowedSymbol {
  std::string name;
  std::string library;  ///< The name of the library that defines the symbol here.
  std::string since;    ///< The symbol's version in the host's library; empty if torch defines the symbol.
};

/// What a binary was compiled for. A field is empty if the binary does not show the answer.
struct BinaryTraits {
  CxxAbi abi = CxxAbi::unknown;
  std::string pybind11;  ///< pybind11's internals key, which modules must share to exchange types.
  std::string glibc;     ///< The newest glibc version that the binary asks for: "2.17".
  std::string glibcxx;   ///< The newest GLIBCXX version that the binary asks for: "3.4.19".
  std::string cuda;      ///< The major version of the CUDA runtime that the binary needs.
  std::string machine;   ///< "x86-64", "aarch64", "Windows x86-64", "macOS".
  bool executable_stack = false;
  std::uint64_t static_tls = 0;  ///< The size in bytes of the binary's initial-exec thread-local storage.
  DeviceCode device_code;
  std::string cxxabi;    ///< The newest CXXABI version that the binary asks for: "1.3.11".
  std::string compiler;  ///< The compiler that made the binary: "GCC 9.3.1". It is not stored.
};

/// A size, an offset or an enum value that is compiled into a binary, and that differs in the torch being
/// checked.
struct LayoutChange {
  std::string subject;               ///< "the size of torch::CppFunction"
  std::int64_t built = 0;            ///< The value in the torch that the binary was built for.
  std::optional<std::int64_t> here;  ///< The value in the torch being checked; empty if that has none.
  bool certain = false;  ///< The binary is known to rely on the value, not merely to use the type.
};

/// What the dynamic loader would make of one binary beside one torch.
struct BinaryLinkage {
  std::string path;
  std::string unreadable;  ///< Why the file could not be read; all else is then empty.
  BinaryTraits traits;
  bool uses_torch = false;  ///< The binary imports symbols from torch.
  bool stable_abi = false;  ///< All symbols that the binary imports from torch are C shims of the stable ABI.
  Strings siblings;         ///< The paths of the package's other binaries that this binary needs.
  Strings missing_libraries;  ///< The names of needed libraries that were not found.
  /// Those of `missing_libraries` that lie in no folder at all. Filled only for an image or an unpacked root.
  Strings absent_libraries;
  /// The paths, by name, of needed libraries that no search path leads to, so that they have to be loaded
  /// already. Filled only if some load failed.
  StringMap preloaded;
  std::string other_torch;  ///< A folder on the binary's search path that holds another torch's libraries.
  std::vector<MissingVersion> missing_versions;
  /// The unresolved symbols, except those that a missing library might have defined.
  std::vector<MissingSymbol> missing;
  std::vector<BorrowedSymbol> borrowed;
  /// Python can import the binary. Only then does its file name tell which Python it is for.
  bool is_module = true;
  bool registers = false;    ///< Loading the binary adds operators or classes to torch.
  Strings driver_libraries;  ///< The needed libraries of a GPU driver that were assumed to be present.
  /// The torch versions for which the package has a copy of this binary, if no copy is for this torch.
  /// Otherwise empty.
  Strings copies_for;
  VersionRanges
      /// The torch releases that the binary may have been built for. For a binary on the stable ABI, these
      /// are the releases that it suits.
      built_for;
  std::vector<LayoutChange> layout_changes;  ///< The changes since those releases, the certain changes first.
  /// The symbols that the binary imports from torch and that are no shims of the stable ABI. They are filled
  /// only by a static check, and are not stored.
  Strings unstable_symbols;
};

/// What the dynamic loader would make of a package's binaries beside one torch, read from the files. If torch
/// does not import, `binaries` are torch's own.
struct Linkage {
  bool inspected = false;  ///< False if no files were read; the other fields are then empty.
  BinaryTraits torch;      ///< What torch's own libraries were compiled for.
  std::vector<BinaryLinkage> binaries;
  std::size_t known_builds = 0;  ///< How many recorded torch builds were searched for missing symbols.
  /// The recorded builds that define every symbol that the package needs from torch.
  VersionRanges fitting_builds;
  /// A later minor release of torch, such as "2.8", that was out when the package was published, and that its
  /// binaries may just as well have been built for. Empty if there is none.
  std::string later_torch;
  /// The libraries that torch itself needs and does not bring, each with the file of torch's that needs it.
  /// Filled only for a Windows torch, whose import loads every DLL that it has.
  StringMap torch_lacks;
  /// The environment has a libstdc++ of its own, as conda's do, so the machine's is not used.
  bool has_own_libstdcxx = false;
};

}  // namespace matrix
