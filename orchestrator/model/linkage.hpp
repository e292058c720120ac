#pragma once

#include <optional>

#include "mangling/symbol.hpp"
#include "model/gpu.hpp"
#include "packages/version_ranges.hpp"

namespace matrix {

/// Whose job it is to define a symbol.
enum class Owner {
  own,  ///< The extension's, or nobody's that is in sight.
  torch,
  runtime,  ///< The C++ runtime's, asked for without a version.
  system,   ///< The C or C++ library's, in a version.
  python,
  other  ///< Another library's.
};

/// What sets a missing symbol apart from the nearest one that exists.
enum class Difference {
  no_twin,
  string_abi,
  stdlib,
  parameters,
  linkage,  ///< One of them is `extern "C"`.
  unlinked  ///< Nothing: it is there, in a library that the binary does not ask for.
};

struct MissingSymbol {
  std::string name;  ///< Mangled.
  std::string version;
  Owner owner = Owner::own;
  std::string library;  ///< The name of the library that has the twin, or else should have the symbol.
  Difference difference = Difference::no_twin;
  std::string twin;
  bool lazy = false;  ///< Under RTLD_LAZY, nothing fails until it is called.
};

/// A symbol version that the library which was found does not define.
struct MissingVersion {
  std::string version;  ///< "GLIBC_2.29"
  std::string library;  ///< Its path.
  std::string newest;   ///< The newest of that family that it does define.
};

/// A C++ runtime symbol that is asked for without a version, and that only one of torch and the host has.
struct BorrowedSymbol {
  std::string name;
  std::string library;
  std::string since;  ///< Its version in the host's library; empty where torch lends it.
};

/// What a binary was compiled for. Empty where it does not show.
struct Traits {
  CxxAbi abi = CxxAbi::unknown;
  std::string pybind11;  ///< The internals key.
  std::string glibc;     ///< The newest version that it asks for: "2.17".
  std::string glibcxx;   ///< Likewise: "3.4.19".
  std::string cuda;      ///< The major version of the CUDA runtime that it needs.
  std::string machine;   ///< "x86-64", "aarch64", "Windows x86-64", "macOS".
  bool executable_stack = false;
  std::uint64_t static_tls = 0;  ///< The bytes of its initial-exec thread storage.
  DeviceCode device_code;
};

/// Something that a binary has compiled in, and that the torch at hand has otherwise.
struct LayoutChange {
  std::string subject;  ///< "the size of torch::CppFunction"
  std::int64_t built = 0;
  std::optional<std::int64_t> here;
  bool certain = false;  ///< The binary is known to rely on it, and not only to use the type.
};

/// One binary beside one torch.
struct BinaryLinkage {
  std::string path;
  std::string unreadable;  ///< Why the file could not be read; all else is then empty.
  Traits traits;
  bool uses_torch = false;  ///< It takes symbols from torch.
  bool stable_abi = false;  ///< All of them are C shims.
  Strings siblings;         ///< The row's binaries that it needs.
  Strings missing_libraries;
  /// Name to path, of needed libraries that no search path leads to: they have to be loaded already.
  /// Looked for only where a load failed.
  StringMap preloaded;
  std::string other_torch;  ///< A folder on its search path that holds another torch's libraries.
  std::vector<MissingVersion> missing_versions;
  /// Symbols that a missing library might have had are left out.
  std::vector<MissingSymbol> missing;
  std::vector<BorrowedSymbol> borrowed;
  bool is_module = true;     ///< Python can import it. The name of any other file says nothing.
  bool registers = false;    ///< Loading it adds operators or classes to torch.
  Strings driver_libraries;  ///< What it needs of a GPU's driver, where that was taken to be there.
  /// Where the package has it once for each of several torch versions and none is this torch's: those.
  Strings copies_for;
  VersionRanges
      built_for;  ///< The releases that it may have been built for; on the stable ABI, that it suits.
  std::vector<LayoutChange> layout_changes;  ///< The certain ones first.
};

/// What the dynamic loader would make of a row's binaries beside one torch, read from the files. Where torch
/// does not import, `binaries` are torch's own.
struct Linkage {
  bool inspected = false;
  Traits torch;
  std::vector<BinaryLinkage> binaries;
  std::size_t known_builds = 0;  ///< How many recorded torch builds were searched for missing symbols.
  VersionRanges fitting_builds;  ///< Those that have them all.
  /// A later minor release of torch, such as "2.8", that was out when the package was published, and that its
  /// binaries may just as well have been built for. Empty if there is none.
  std::string later_torch;
};

}  // namespace matrix
