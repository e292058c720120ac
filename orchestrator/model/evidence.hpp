#pragma once

#include <optional>

#include "model/clash.hpp"
#include "model/imports.hpp"
#include "model/linkage.hpp"
#include "model/machine.hpp"
#include "model/recipe.hpp"
#include "model/state.hpp"
#include "model/timing.hpp"

namespace matrix {

/// A Python exception that a probe raised. A probe is one check of an installed extension.
struct RaisedException {
  std::string type;
  std::string message;
  std::string traceback;    ///< The traceback as Python prints it, with chained exceptions.
  std::string file;         ///< The Python file of the innermost frame.
  bool deliberate = false;  ///< A `raise` or `assert` statement raised the exception, not a failing call.
  bool reads_torch_version = false;  ///< Code in the innermost frame's file looks at torch's version.
  bool cpp_frames = false;           ///< The message holds C++ stack frames.
  bool out_of_resources = false;     ///< Memory or disk ran out.
};

/// What a Python interpreter reports about itself.
struct PythonFacts {
  std::string executable;  ///< The interpreter's binary, with symbolic links resolved.
  std::string version;     ///< "3.10.13"
  std::string prefix;
  std::string base_prefix;
  std::string site_packages;
  std::string user_site;       ///< The user's site-packages folder; empty if that is turned off.
  Strings path;                ///< `sys.path`
  Strings extension_suffixes;  ///< The file suffixes that the interpreter accepts for extension modules.

  /// The minor version, such as "3.10", or "3.13t" for a free-threaded Python.
  std::string release() const {
    const bool free_threaded =
        !extension_suffixes.empty() && matches(".cpython-3*[0-9]t-*", extension_suffixes.front());
    return version.substr(0, version.find('.', 2)) + (free_threaded ? "t" : "");
  }
};

/// What `import torch` does in an environment, by itself.
struct TorchFacts {
  std::string version;        ///< The version in torch's metadata, which installers go by.
  std::string cuda;           ///< "11.3"; empty for a build without CUDA.
  std::string commit;         ///< The git commit that torch was built from.
  std::string folder;         ///< The folder of the `torch` package.
  std::string numpy;          ///< The installed NumPy's version, if there is one.
  Strings requirements;       ///< The requirements that torch declares.
  Strings libraries;          ///< Every shared object that is mapped once torch is imported.
  std::string failure;        ///< Why torch does not import; empty if torch imports.
  bool absent = false;        ///< There is no torch to import.
  std::string own_version;    ///< `torch.__version__`
  std::string numpy_failure;  ///< Why a tensor cannot become an array of the installed NumPy.
};

/// A library that the loader refused, with the loader's message, even if the package hid the error.
struct FailedLoad {
  std::string path;
  std::string error;
};

/// How a probe ended.
enum class ProbeEnding {
  returned,  ///< The probe ran to its end.
  raised,    ///< The probe raised an exception.
  crashed,   ///< The process died of a signal that it caused itself.
  exited,    ///< The interpreter exited in the middle of the probe.
  timed_out,
  killed,      ///< The process was killed from outside, as by the OOM killer.
  no_gpu,      ///< The probe was not run, since there is no GPU.
  not_reached  ///< The probe was not run, since the extension did not load.
};

/// Everything that was seen of one probe.
struct ProbeEvidence {
  std::string name;
  ProbeKind kind = ProbeKind::import;
  ProbeEnding ending = ProbeEnding::not_reached;
  bool passed = false;
  bool gpu = false;      ///< The probe needs a GPU.
  std::string expected;  ///< What should have happened, in words.
  std::string actual;    ///< What did happen, in words.
  std::optional<RaisedException> raised;
  std::optional<Timing> timing;  ///< The measurements, if the probe is a benchmark that ran.
  int signal = 0;                ///< The signal that ended the process; 0 if none did.
  double seconds = 0;
  Strings failed_tests;  ///< The tests that failed, as pytest or unittest named them.
  Strings refused;       ///< The paths of the `failed_loads` that happened in this probe.
  std::string output;    ///< The end of the probe's output, if the probe failed and is not the first.
  StringMap tests;       ///< Each pytest test's outcome: "passed", "failed", "skipped" or "not-run".
  /// What went wrong apart from the failed tests, such as a crash at exit or tests that never ran.
  std::string other_failure;
  bool without_gpu = false;         ///< The probe is a suite of tests, and ran where torch sees no GPU.
  int skipped_for_gpu = 0;          ///< How many tests gave the lack of a GPU as their reason to skip.
  bool unwanted_exception = false;  ///< The probe raised an exception where it should have raised none.
};

/// Everything that was seen of one build from source.
struct BuildEvidence {
  bool failed = false;
  bool timed_out = false;
  std::string first_error;  ///< The first real error in the log, with the few lines that belong to it.
  std::string compiler;     ///< The first line of the compiler's `--version`.
  std::string torch;        ///< The version of the torch that the extension was built against.
  std::string cuda;         ///< That torch's CUDA version.
  std::string nvcc;         ///< The version of nvcc, such as "13.0.88"; empty if no nvcc fitted that torch.
  Strings device_code;      ///< The targets in the files that must hold GPU code: "sm_75", "compute_75".
  std::string missing;      ///< The pattern of a promised file that is not there, or has no device code.
};

/// Why a package was never probed, where the extension is not to blame.
struct NoVerdict {
  State state = State::error;
  std::string reason;
  bool unpublished = false;  ///< The index answered, and lacks what was asked for.
};

/// The packages that a cell's environment had from indexes, apart from torch and the rows.
struct InstalledPackages {
  Strings pins;        ///< "numpy==1.26.4", or "name @ URL" for a file that no index lists.
  Strings indexes;     ///< The indexes that were searched before the default one.
  Strings find_links;  ///< The pages and folders of wheels that were searched.
};

/// How far a package was tried: its files read, or also imported, or its recipe's probes run.
enum class Depth { linked, imported, probed };

/// Everything that was seen of one package beside one torch. The verdict follows from this alone. Paths are
/// absolute.
struct Evidence {
  Depth depth = Depth::probed;
  std::optional<NoVerdict> obstacle;   ///< Set if something other than the package prevented a verdict.
  std::optional<BuildEvidence> build;  ///< Set for a package that is built from source.
  MachineSpec machine;                 ///< The target machine, which the binaries must also suit.
  PythonFacts python;
  TorchFacts torch;
  Strings library_path;  ///< LD_LIBRARY_PATH

  std::string package;  ///< The package's name.
  std::string version;
  std::string declared_torch;  ///< The specifier that the package declares for torch, such as "==1.12.0".
  Strings overruled;  ///< The package's other requirements that gave way to those of the torch environment.
  Strings roots;      ///< The package's top-level folders and files.
  Strings binaries;   ///< The package's ELF files.
  Strings optional;   ///< The recipe's patterns of libraries that may fail to load.
  /// The package's Python code names RTLD_LAZY, with which a binary loads though functions are missing.
  bool binds_lazily = false;
  std::string published;  ///< The day on which the package's wheel was uploaded, if the index says.

  std::vector<ProbeEvidence> probes;
  std::vector<FailedLoad> failed_loads;
  Strings entered;       ///< The `binaries` whose load began. This is known even if the probe died.
  Strings loaded;        ///< Every shared object that a probe had mapped, except `torch.libraries`.
  Strings gil_enablers;  ///< Modules whose load turned the GIL of a free-threaded Python back on.
  StringMap modules;     ///< The files that torch and the probes' modules were imported from, by module name.
  Strings borrowed;      ///< Loaded files that belong to a build's environment, or to another torch's.
  Strings misplaced;     ///< Failures of isolation that are matrix's own fault, in a sentence each.
  std::string output;    ///< The end of what the probes, or the failed build, printed.

  int tries = 1;  ///< How often the probes were run; all but the last try failed.

  Linkage linkage;  ///< What the static check of the binaries found.
  /// The conflicts with other packages in the environment that concern this package.
  std::vector<Clash> clashes;
  std::optional<InstalledPackages> installed;  ///< Set for a cell of `run` that was given an environment.
  std::optional<ImportEvidence> imports;  ///< What is known of the package's Python, if that was looked at.
};

/// Whether a package that declares this specifier for torch, such as ">=2.1", allows that version. A
/// specifier or a version that cannot be read rules nothing out.
inline bool allows_torch(const std::string& declared, const std::string& version) {
  const std::optional<Specifier> range = Specifier::parse(declared);
  return !range || !Version::parse(version) || range->admits(version);
}

}  // namespace matrix
