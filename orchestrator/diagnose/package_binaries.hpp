#pragma once

#include <array>
#include <map>
#include <set>

#include "model/evidence.hpp"

namespace matrix {

using Binaries = std::vector<const BinaryLinkage*>;

/// A reason why a binary that cannot load does not count against its package.
struct Exemption {
  std::string_view name;    ///< A short id, such as "alternative".
  std::string_view reason;  ///< The words that follow "It does not count, since".
};

/// The binaries of one package, seen beside one another: which can load, and which the package can do
/// without. The evidence must outlive this object.
class PackageBinaries {
 public:
  explicit PackageBinaries(const Evidence& evidence);

  /// All binaries of the package, by their paths.
  const std::map<std::string, const BinaryLinkage*>& by_path() const { return by_path_; }
  /// The binary at that path, or else a binary with that file name, since packages load through symbolic
  /// links. Null if there is none.
  const BinaryLinkage* find(const std::string& path) const;
  /// The binary, followed by the package's other binaries that it links.
  Binaries with_siblings(const BinaryLinkage* binary) const;

  /// Whether the binary, or a sibling that it links, has a fault that keeps it from loading.
  bool is_broken(const BinaryLinkage* binary) const { return broken_.contains(binary); }
  /// Whether a probe had the binary mapped.
  bool is_loaded(const BinaryLinkage* binary) const { return loaded_.contains(binary); }
  bool any_loaded() const { return !loaded_.empty(); }
  /// Whether another binary of the same family (see `family_of`) can load, or comes closer to loading.
  bool has_alternative(const BinaryLinkage& binary) const;

  /// Whether the binary has an alternative, and the files show a reason why the package would take that
  /// instead.
  bool is_passed_over(const BinaryLinkage& binary) const;

  /// The first exemption that applies to a binary which cannot load. Null if the binary counts.
  const Exemption* exemption_of(const BinaryLinkage& binary) const;

 private:
  /// How far the binary is from loading: 0 if it loads, 1 for a fault of its own, 2 for a missing library,
  /// and 3 if it is for another Python.
  std::size_t distance_from_loading(const BinaryLinkage& binary) const;
  bool is_for_other_python(const BinaryLinkage& binary) const;

  // Each of these is the test of one exemption.
  bool is_called_optional(const BinaryLinkage& binary) const;
  bool is_no_extension(const BinaryLinkage& binary) const;
  bool is_gpu_helper(const BinaryLinkage& binary) const;
  bool is_stray_module(const BinaryLinkage& binary) const;
  bool is_host_feature(const BinaryLinkage& binary) const;

  const Evidence& evidence_;
  std::map<std::string, const BinaryLinkage*> by_path_;
  std::map<std::string, const BinaryLinkage*> by_name_;
  std::set<const BinaryLinkage*> broken_;
  std::set<const BinaryLinkage*> loaded_;
  std::set<std::string> linked_paths_;  ///< The paths of the binaries that another binary links.
  /// For each family, how many of its binaries are at each distance from loading. Filled on first use.
  mutable std::map<std::string, std::array<std::size_t, 4>> families_;
  bool has_own_module_ = false;       ///< Some module is named for this Python.
  bool has_entry_ = false;            ///< Some binary is a module or a library of operators.
  bool has_sound_entry_ = false;      ///< Some module, or library of operators, can load.
  bool has_extension_ = false;        ///< Some binary uses torch or Python.
  bool has_plain_extension_ = false;  ///< Some such binary needs no library from the host.
  bool has_plain_entry_ = false;  ///< Some module, or library of operators, needs no library from the host.
};

/// The path without numbers, device names and Python tag. Binaries that can replace one another, such as
/// ops_cpu.so and ops_cuda.so, have the same family.
std::string family_of(const std::string& path);
/// Whether the recipe lets the library at `path` fail to load.
bool is_optional(const std::string& path, const Evidence& evidence);
/// Whether the binary itself, apart from its siblings, has a fault that keeps it from loading.
bool has_fault(const BinaryLinkage& binary, const Evidence& evidence);
/// The Python version, such as "3.9", that a module's file name ties it to. Empty if the name suits `python`,
/// or the binary is no module.
std::string other_python(const BinaryLinkage& binary, const PythonFacts& python);
/// Whether the binary is known to rely on a type layout that differs in this torch.
bool has_wrong_layout(const BinaryLinkage& binary);
/// Whether the binary misses a library that is not torch's, CUDA's or Python's, such as FFmpeg or the GPU's
/// driver.
bool lacks_outside_library(const BinaryLinkage& binary);

}  // namespace matrix
