#pragma once

#include <optional>
#include <string_view>

#include "text/text.hpp"

namespace matrix {

/// The kinds of fault that a cause, a finding or a warning can name. docs/causes.md explains each.
enum class CauseId {
  torch_version,
  torch_layout,
  cxx11_abi,
  cxx_stdlib,
  pybind11_abi,
  borrowed_symbol,
  system_runtime,
  missing_library,
  import_order,
  own_symbol,
  python_abi,
  numpy_abi,
  shadowed_install,
  torch_broken,
  version_guard,
  python_api,
  duplicate_registration,
  gpu_arch,
  gpu_driver,
  cpu_only,
  cuda_libraries,
  platform,
  static_tls,
  build_isolation,
  pin_conflict,
  no_wheel,
  jit_toolchain,
  crash,
  timeout,
  slowdown,
  missing_module,
  test_failed,
  build,
  unknown
};

/// What is true of every cause with one id. Code asks these fields, and keeps no list of ids of its own.
struct CauseTraits {
  CauseId id = CauseId::unknown;
  std::string_view name;         ///< The id as users see and write it, such as "torch-version".
  std::string_view meaning;      ///< The sentence that reports print under the id.
  std::string_view default_fix;  ///< The advice where nothing more is known than the id.
  bool about_gpu = false;        ///< The fault goes away with another GPU or driver.
  /// Another published release of the package, or of torch, may not have the fault.
  bool cured_by_release = false;
  bool cured_by_torch = false;       ///< The fault goes away with the torch that the binary was built for.
  bool beyond_import = false;        ///< It may take a GPU call, a build or other imports to show the fault.
  bool ends_probe = false;           ///< The id says how a probe ended, not what is wrong with a file.
  bool doubtful_as_warning = false;  ///< A package that only links is not recommended with this warning.
};

/// The row of the table of traits for this id.
const CauseTraits& traits_of(CauseId id);
/// The id as users see it, such as "torch-version".
std::string to_string(CauseId id);
/// The id as users see it, or an empty string where there is no cause.
std::string to_string(std::optional<CauseId> id);
/// The id with this name, if there is one.
std::optional<CauseId> parse_cause_id(std::string_view name);
/// The names of all ids.
Strings cause_names();

/// The two packages of a set whose Python does not fit together. Their names are normalized.
struct PackagePair {
  std::string user;      ///< The package whose file uses the missing name, or tests the version.
  std::string provider;  ///< The package that lacks the name, or whose version is refused.
};

/// Why something fails, or might. Causes, findings and warnings all have this shape.
struct Cause {
  CauseId id = CauseId::unknown;
  std::string summary;  ///< What is wrong, in one sentence.
  Strings evidence;     ///< What was seen, one fact on each line.
  std::string fix;      ///< What to do about the fault. It ends with `command`, if there is one.
  Strings install;      ///< The requirements that fix the fault. Empty unless they were checked.
  std::string command;  ///< The shell command that installs those requirements.
  std::optional<PackagePair> between;  ///< Set where the package's Python was read and shows both sides.
};

/// The ids of these causes, in their order.
std::vector<CauseId> ids_of(const std::vector<Cause>& causes);

}  // namespace matrix
