#pragma once

#include <memory>
#include <unordered_map>

#include "model/gpu.hpp"
#include "system/binary/archive.hpp"
#include "system/binary/build_fingerprint.hpp"
#include "system/binary/symbols.hpp"

namespace matrix {

/// The hashes by which an imported symbol is looked up in a SymbolSet.
struct ImportKeys {
  std::uint64_t plain_key;      ///< The `symbol_key` of "name".
  std::uint64_t versioned_key;  ///< The `symbol_key` of "name@version".
};

/// A symbol that a file cannot load without. Weak references, which may stay unresolved, are not imports.
struct Import : ImportKeys {
  Import(std::string symbol, std::string symbol_version, bool is_lazy);

  std::string name;
  std::string version;
  bool lazy;  ///< Only calls refer to the symbol, and the file does not ask to be bound at load time.
};

/// A symbol version, such as "GLIBC_2.17", that a file needs from a library.
struct VersionNeed {
  std::string library;
  std::string version;
};

/// What a loader sees of a library. Windows binds a name to one DLL, much as ELF binds a name to a version.
/// So in a PE file, each import's version is its DLL, and the version of every export is the file's own name.
/// All names of DLLs are in lower case.
struct SharedObject {
  std::string machine;  ///< "x86-64" or "aarch64" for Linux; otherwise as "Windows x86-64" or "macOS".
  std::string soname;
  Strings needed;  ///< The names of the libraries that the file needs (DT_NEEDED).
  Strings rpath;   ///< Empty where there is a `runpath`, which overrides it.
  Strings runpath;
  bool executable_stack = false;
  std::vector<VersionNeed> version_needs;
  Strings versions;  ///< The symbol versions that the file defines.
  std::vector<Import> imports;
  /// The exported symbols: "name" for an unversioned symbol; otherwise "name@version", and also "name@" for
  /// the default version.
  SymbolSet exports;
  std::string pybind11;          ///< pybind11's internals key, in a file that uses Python; otherwise empty.
  BuildFingerprint fingerprint;  ///< What torch's headers left in the file.
  /// The bytes of the file's thread-local storage, if that has the initial-exec model.
  std::uint64_t static_tls = 0;
  /// The file's GPU code. For libtorch_python, this is the list of targets that torch says it was compiled
  /// for.
  DeviceCode device_code;
  /// The newest compiler that the file names, such as "GCC 9.3.1". `pack` leaves it out.
  std::string compiler;
  /// The exports in `std` that are neither templates nor inline, so that a user of the file has no copy of
  /// them. `pack` leaves them out.
  Strings runtime_exports;

  /// Whether the loader would bind the import to this file.
  bool defines(const ImportKeys& import) const {
    return exports.has(import.plain_key) || (!versions.empty() && exports.has(import.versioned_key));
  }
  /// Whether the library defines symbols of its own in a scope, which is one of a SymbolScopes' `scopes` or
  /// `words`. Inline functions and templates, which every user of a header exports, do not count. A word
  /// counts only if several symbols begin with it.
  bool owns_scope(std::string_view scope) const;
  /// Whether the library exports any symbol at all in this outermost scope.
  bool mentions(std::string_view scope) const;
};

/// Collects the keys that `owns_scope` and `mentions` look up. The added names must outlive this object.
class ScopeKeys {
 public:
  /// Adds an exported name. `strong` is false for a weak symbol, such as an inline function.
  void add(std::string_view name, bool strong);
  /// Moves the collected keys out.
  std::vector<std::uint64_t> take() { return std::move(keys_); }

 private:
  std::vector<std::uint64_t> keys_;
  std::unordered_map<std::string_view, int> words_;
};

/// How much of a file is read. The fingerprint costs a pass over all the code of a file that uses torch.
enum class ReadDepth { without_exports, without_fingerprint, whole };

/// Serializes the description of a file.
void pack(const SharedObject& file, Packer& packer);
/// Reads back what `pack` wrote. `owner` keeps the unpacker's bytes alive, since the result points into them.
SharedObject unpack_object(Unpacker& unpacker, const std::shared_ptr<const void>& owner);

}  // namespace matrix
