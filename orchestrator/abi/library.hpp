#pragma once

#include "model/linkage.hpp"
#include "system/binary/elf.hpp"

namespace matrix {

/// A shared library, with a summary of what it was compiled for.
struct Library {
  Library() = default;
  explicit Library(SharedObject file);
  /// Takes the ABI as given, for a file whose ABI was worked out from its symbols earlier.
  Library(SharedObject file, CxxAbi abi);

  SharedObject object;
  BinaryTraits traits;
  bool unread = false;  ///< The file is known to exist but was not read, so the other fields are empty.
};

/// Where the simulated loader gets its files from: the disk, or records of wheels.
class LibrarySource {
 public:
  virtual ~LibrarySource() = default;
  /// The library at `path`; null if there is no such file. Throws BadBinary if the file cannot be read. One
  /// file always gives the same pointer, which lives as long as the source.
  virtual const Library* open(const std::string& path) = 0;
  /// Whether there is a file at `path`. Unlike `open`, this does not read the file.
  virtual bool exists(const std::string& path) = 0;
};

/// The number in a symbol version: "2.17" for the family "GLIBC_" and the version "GLIBC_2.17". Empty for
/// another family, or for a version that is not a number.
std::string version_in(std::string_view family, std::string_view version);
/// Sets `newest` to `version` if that is later. An empty string is earlier than any version.
void keep_newest(std::string& newest, const std::string& version);

}  // namespace matrix
