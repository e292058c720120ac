#pragma once

#include <memory>

#include "system/binary/archive.hpp"
#include "system/binary/imprints.hpp"
#include "system/binary/symbols.hpp"

namespace matrix {

/// What a symbol is looked up by.
struct ImportKeys {
  std::uint64_t plain_key;
  std::uint64_t versioned_key;
};

/// A symbol that a file cannot load without. Weak references, which may stay unresolved, are not imports.
struct Import : ImportKeys {
  Import(std::string symbol, std::string symbol_version, bool is_lazy);

  std::string name;
  std::string version;
  bool lazy;  ///< Only calls refer to it, and the file does not ask to be bound at once.
};

struct VersionNeed {
  std::string library;
  std::string version;
};

/// What the dynamic loader sees of an ELF file.
struct ElfFile {
  std::string machine;
  std::string soname;
  Strings needed;
  Strings rpath;  ///< Empty where there is a `runpath`, which overrides it.
  Strings runpath;
  bool executable_stack = false;
  std::vector<VersionNeed> version_needs;
  Strings versions;  ///< Those that it defines.
  std::vector<Import> imports;
  /// "name" for an unversioned symbol; else "name@version", and "name@" too if that is the default one.
  SymbolSet exports;
  std::string pybind11;  ///< The internals key, in a file that uses Python.
  Imprints imprints;

  /// Whether the loader would bind the import to this file.
  bool defines(const ImportKeys& import) const {
    return exports.has(import.plain_key) || (!versions.empty() && exports.has(import.versioned_key));
  }
  /// Whether it is a home of one of a SymbolPlace's `scopes` or `words`. Inline functions and templates,
  /// which every user of a header exports, do not count, and it takes several symbols to claim a word.
  bool is_home_of(std::string_view scope) const;
  /// Whether it exports anything at all in an outermost scope.
  bool mentions(std::string_view scope) const;
};

/// How much of a file is read. Imprints take a pass over all its code, if it takes anything from torch.
enum class ElfDepth { without_exports, without_imprints, whole };

/// Throws BadBinary for a file that is not ELF, or is cut off or corrupt, calling it `name` if that is given.
ElfFile read_elf(const fs::path& path, ElfDepth depth = ElfDepth::whole, const std::string& name = {});

/// The file's description as bytes, and back. `owner` keeps the unpacker's bytes alive.
void pack(const ElfFile& file, Packer& packer);
ElfFile unpack_elf(Unpacker& unpacker, const std::shared_ptr<const void>& owner);

}  // namespace matrix
