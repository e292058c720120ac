#pragma once

#include "text/text.hpp"

namespace matrix {

/// A wheel that was read for a record. The record stands for these bytes, and for no others.
struct KnownWheel {
  std::string file;  ///< Empty, as is the rest, for a torch that was read from its folder.
  std::string sha256;
};

/// One torch for one processor, as the database lists it.
struct TorchSummary {
  std::string version;
  std::string cpu;  ///< "x86_64"
  std::string commit;
  std::string released;  ///< The day on which its index got it, if that says.
  std::string cuda;
  std::string string_abi;  ///< _GLIBCXX_USE_CXX11_ABI: "0" or "1".
  std::string pybind11;
  Strings device_code;
  Strings requirements;
  std::vector<KnownWheel> wheels;
  std::string source;  ///< The file of a user's record; empty for one that is shipped.
};

/// A library of a record, in those of its wheels that agree about it.
struct KnownLibrary {
  std::string path;
  Strings wheels;
  Strings needs;
  bool read = false;
  std::size_t exports = 0;
  std::string digest;  ///< A hash of all that is recorded of it.
};

/// A record at length.
struct TorchDetails {
  TorchSummary summary;
  std::vector<KnownLibrary> libraries;
  Strings shims;
  /// By type, then by "size", "offset numel_", "bit is_view_", "slot clone" or "value CPU".
  std::map<std::string, std::map<std::string, std::int64_t>> layouts;
  Strings landmarks;
};

/// The answer of `matrix torchdb`.
struct TorchListing {
  std::vector<TorchSummary> records;
  std::vector<TorchDetails> details;
};

}  // namespace matrix
