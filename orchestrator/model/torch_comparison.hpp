#pragma once

#include <optional>

#include "model/cause.hpp"
#include "model/machine.hpp"

namespace matrix {

/// What one build of torch was compiled for. A text is empty where the build, or its record, does not tell.
struct ComparedTorch {
  std::string name;  ///< The name by which differences and packages refer to the build.
  std::string version;
  std::string commit;
  std::string compiler;
  std::string string_abi;  ///< _GLIBCXX_USE_CXX11_ABI: "0" or "1", or "libc++".
  std::string pybind11;    ///< pybind11's internals key.
  std::string glibc;       ///< The oldest glibc that loads the build.
  std::string glibcxx;     ///< The GLIBCXX version of the oldest libstdc++ that loads the build.
  std::string cuda;
  Strings gpus;        ///< The architectures that the build runs on.
  std::string driver;  ///< The oldest NVIDIA driver that runs the build.
};

/// How many of a difference's details lie in one namespace, type or module.
struct DetailGroup {
  std::string name;
  std::size_t count = 0;
};

/// One way in which a later build differs from the first, for an extension.
struct Difference {
  std::string torch;             ///< The later build.
  std::optional<CauseId> cause;  ///< The cause that an extension which meets the difference is given.
  std::string summary;
  Strings details;                  ///< Each symbol, layout, name or fact.
  std::vector<DetailGroup> groups;  ///< The details by where they lie, the largest group first.
  bool affects_cpu = false;  ///< A CPU extension of the first build may not work on the later one for this.
};

/// A package that links on the first build, and has a new fault or warning on a later one.
struct AffectedPackage {
  std::string extension;
  std::string torch;  ///< The later build.
  std::optional<CauseId> cause;
  bool declared = false;  ///< The package's metadata allows the later build.
  std::string change;     ///< The symbol, layout or name that is to blame. Other packages may share it.
  std::string summary;
  Strings evidence;
};

/// The answer of `matrix compare`.
struct TorchComparison {
  std::string summary;  ///< The answer, in a sentence for each later build.
  std::vector<ComparedTorch> torches;
  std::vector<Difference> differences;
  bool has_packages = false;            ///< The user asked about packages, imports or code.
  std::vector<AffectedPackage> broken;  ///< The packages whose metadata allows the later build come first.
  std::vector<AffectedPackage> warned;  ///< The packages that still link, but with a new warning.
  Strings unbroken;                     ///< The packages that link on every later build.
  Strings already_failing;              ///< The packages that fail on the first build.
  Strings left_out;     ///< The releases of a matrix file whose metadata rules out the first build.
  Strings not_judged;   ///< A sentence for each package or comparison without a verdict, with the reason.
  Strings not_checked;  ///< What the answer leaves out by its nature.
  Strings warnings;
  std::string python;
  MachineSpec machine;

  /// Whether a package is broken or, where none was asked about, a CPU extension may be.
  bool breaks_something() const {
    for (const Difference& one : differences) {
      if (one.affects_cpu && !has_packages) return true;
    }
    return !broken.empty();
  }
};

}  // namespace matrix
