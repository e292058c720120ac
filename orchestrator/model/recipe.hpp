#pragma once

#include <optional>

#include "text/text.hpp"

namespace matrix {

/// What a probe does: import modules, load libraries, look up torch operators, run Python code, run a
/// command, or time Python code.
enum class ProbeKind { import, load, ops, code, command, benchmark };

/// The exception that a probe must end in.
struct Raises {
  std::string type;         ///< The exact class, by its name or its qualified name.
  std::string match;        ///< A Python regular expression to find in the message.
  bool cpp_frames = false;  ///< Whether C++ stack frames in the message are allowed.
};

/// One check that is run on an installed extension.
struct Probe {
  std::string name;
  ProbeKind kind = ProbeKind::import;
  Strings targets;               ///< Modules, library patterns, operators or a command's words, by kind.
  std::string code;              ///< Python code; for a `command` probe, shell text in place of `targets`.
  std::optional<Raises> raises;  ///< Set if the probe passes only by raising this exception.
  Strings forbid_warnings;       ///< Patterns of warnings that fail the probe.
  double timeout = 300;          ///< The time limit in seconds.
  bool gpu = false;              ///< The probe needs a GPU.
  std::string setup;             ///< Python code that a benchmark runs once, before `code` is timed.
  int repeat = 7;                ///< How many times each round of a benchmark times `code`.
  /// The highest allowed ratio of a benchmark's time to its time on the baseline torch.
  double max_ratio = 2;
  bool pytest = false;  ///< The probe is a command whose `targets` are the arguments of pytest.
  Strings without;      ///< Modules that the probe's tests import, and that cannot be installed.
};

/// Which tool builds the source: a wheel builder, CMake, or the user's own command.
enum class BuildKind { wheel, cmake, command };

/// What is added to the fields of Build with the same names, for some variants of torch.
struct BuildVariant {
  std::string pattern;   ///< A shell pattern of the variants, such as "cu*".
  Strings requirements;  ///< The packages that the build needs.
  Strings args;          ///< The arguments for the wheel builder, or for CMake's configure step.
  StringMap env;
  Strings produces;
  Strings device_code;
};

/// How a source tree becomes a binary.
struct Build {
  BuildKind kind = BuildKind::wheel;
  Strings requirements;
  Strings args;        ///< For the wheel builder, or for CMake's configure step.
  Strings command;     ///< The user's own build command, as a list of words.
  std::string script;  ///< The user's own build command as shell text, in place of `command`.
  StringMap env;
  std::string folder;         ///< Where in the source tree the project is.
  bool submodules = true;     ///< Whether git submodules are checked out.
  double timeout = 4 * 3600;  ///< The time limit in seconds.
  Strings produces;           ///< Patterns, each of which must match a file of the result.
  Strings device_code;        ///< Patterns, each of which must match a file that holds code for a GPU.
  std::string min_gpu_arch;   ///< The oldest GPU that the source can be built for: "7.0".
  Strings repair_command;  ///< The words of a command, such as auditwheel, that makes the result fit to ship.
  std::string repair_script;  ///< The repair command as shell text, in place of `repair_command`.
  std::vector<BuildVariant> variants;
  /// Whether the wheel gets a local version that names its torch, and a requirement on that torch.
  bool stamp = false;
};

/// Everything that is particular to one extension: its source, its build, its requirements and its probes.
struct Recipe {
  std::string name;
  std::string git;      ///< The URL of the extension's repository.
  std::string source;   ///< A source folder that comes with the recipe.
  std::string package;  ///< The extension's name on a package index.
  /// The extension's name on the index of a torch variant, if that name differs.
  std::string variant_package;
  Build build;
  Strings requirements;  ///< The packages that are installed beside the extension.
  StringMap env;         ///< Environment variables for the probes.
  std::string prelude;   ///< Python that runs before the first probe.
  Strings optional;      ///< Patterns of libraries that may fail to load.
  std::vector<Probe> probes;
};

}  // namespace matrix
