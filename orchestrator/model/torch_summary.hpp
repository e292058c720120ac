#pragma once

#include "text/text.hpp"

namespace matrix {

/// A wheel that was read to make a record of the torch database. The record is valid only for these bytes.
struct KnownWheel {
  /// The wheel's file name. Both fields are empty for a torch that was read from its folder.
  std::string file;
  std::string sha256;
};

/// One torch version for one processor, as the torch database lists it.
struct TorchSummary {
  std::string version;
  std::string cpu;  ///< "x86_64"
  std::string commit;
  std::string released;    ///< The day on which torch was uploaded; empty if the index does not say.
  std::string cuda;        ///< The CUDA version; empty for a build without CUDA.
  std::string string_abi;  ///< _GLIBCXX_USE_CXX11_ABI: "0" or "1".
  std::string pybind11;    ///< pybind11's internals key.
  Strings device_code;     ///< The GPU targets that torch was compiled for, such as "sm_90".
  Strings requirements;    ///< The requirements that torch declares.
  std::vector<KnownWheel> wheels;
  std::string source;    ///< The file of a user's own record; empty for a record that ships with matrix.
  std::string compiler;  ///< Such as "GCC 9.3.1"; empty if the record does not know.
};

/// One of torch's libraries in a record. Wheels whose copies of the library are identical share an entry.
struct KnownLibrary {
  std::string path;
  Strings wheels;           ///< The file names of the wheels that have this copy.
  Strings needs;            ///< The libraries that this library needs (DT_NEEDED).
  bool read = false;        ///< False if the library is only known to exist.
  std::size_t exports = 0;  ///< How many symbols the library exports.
  std::string digest;       ///< A hash of everything that is recorded about the library.
};

/// The full contents of a record, for display.
struct TorchDetails {
  TorchSummary summary;
  std::vector<KnownLibrary> libraries;
  Strings shims;  ///< The C functions of the stable ABI that this torch exports.
  /// The layouts of torch's types: by type, then by "size", "offset numel_", "bit is_view_", "slot clone" or
  /// "value CPU".
  std::map<std::string, std::map<std::string, std::int64_t>> layouts;
  Strings landmarks;  ///< The "file:line" of each assertion in torch's headers. These tell releases apart.
  std::size_t python_modules =
      0;                         ///< How many Python modules are known of this torch; 0 if none are recorded.
  std::size_t python_names = 0;  ///< How many names those modules have together.
};

/// The answer of `matrix torchdb`.
struct TorchListing {
  std::vector<TorchSummary> records;
  std::vector<TorchDetails> details;
};

}  // namespace matrix
