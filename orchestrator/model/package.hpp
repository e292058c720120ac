#pragma once

#include <optional>

#include "text/text.hpp"

namespace matrix {

/// One file of an index or a channel, or on this machine.
struct Package {
  std::string name;
  std::string version;
  std::string url;     ///< "file://..." for a local one.
  std::string sha256;  ///< Empty where the index gives none.
  std::string stamp;   ///< Then, what the server says of the file's size and age: it changes with the bytes.
  std::uint64_t size = 0;
  bool direct = false;  ///< A requirement gave its URL; no index lists it.
  Strings depends;      ///< Of a conda package.

  bool is_local() const { return url.starts_with("file://"); }
  /// The name of the file, as the URL has it once decoded.
  std::string file() const;
  /// The path of a local one.
  std::string path() const;
};

using Packages = std::vector<Package>;

/// A local file as a package.
Package local_package(const std::string& name, const std::string& version, const std::string& path);
const Package* find_package(const Packages& packages, const std::string& name);

/// The answer to one question put to an index, a channel or a repository.
struct Pin {
  Packages packages;
  std::string commit;
  Strings overruled;  ///< Requirements that gave way to the column's own.
};

/// The resolved plan: every such answer that a run used, by its question.
struct Lock {
  std::map<std::string, Pin> pins;
  StringMap hashes;  ///< By URL, for the files whose index gives none.
};

/// A name as indexes compare it: "Torch_Scatter" is "torch-scatter".
std::string normal_name(std::string_view name);
/// The normal name at the start of a requirement or a conda spec.
std::string required_name(std::string_view requirement);

/// What a wheel's file name says.
struct WheelName {
  std::string name;
  std::string version;
  Strings python_tags;
  std::string abi;

  static std::optional<WheelName> parse(std::string_view file);
  /// "3.10" for a wheel that fits that Python alone; otherwise empty.
  std::string only_python() const;
  bool fits(const std::string& python) const;
};

/// What `create --dry-run --json` of micromamba, mamba and conda prints.
struct CondaAnswer {
  Packages packages;  ///< In the order of linking.
  std::string message;
};
CondaAnswer parse_conda_answer(std::string_view json);
/// The files of an installed package, from its record in conda-meta/.
Strings parse_conda_files(std::string_view json);

}  // namespace matrix
