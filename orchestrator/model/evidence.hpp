#pragma once

#include <optional>

#include "model/clash.hpp"
#include "model/linkage.hpp"
#include "model/machine.hpp"
#include "model/recipe.hpp"
#include "model/state.hpp"
#include "model/timing.hpp"

namespace matrix {

/// A Python exception.
struct Raised {
  std::string type;
  std::string message;
  std::string traceback;             ///< As Python prints it, with chained exceptions.
  std::string file;                  ///< The Python file of the innermost frame.
  bool deliberate = false;           ///< A `raise` or `assert` statement made it, not a failing call.
  bool reads_torch_version = false;  ///< Code in the innermost frame's file looks at torch's version.
  bool cpp_frames = false;           ///< The message holds C++ stack frames.
  bool out_of_resources = false;     ///< Memory or disk ran out.
};

/// An interpreter's account of itself.
struct PythonFacts {
  std::string executable;  ///< The binary itself, links resolved.
  std::string version;     ///< "3.10.13"
  std::string prefix;
  std::string base_prefix;
  std::string site_packages;
  std::string user_site;  ///< Empty where it is turned off.
  Strings path;           ///< `sys.path`
  Strings extension_suffixes;

  /// "3.10", or "3.13t" for a free-threaded one.
  std::string release() const {
    const bool free_threaded =
        !extension_suffixes.empty() && matches(".cpython-3*[0-9]t-*", extension_suffixes.front());
    return version.substr(0, version.find('.', 2)) + (free_threaded ? "t" : "");
  }
};

/// What `import torch` does in an environment, by itself.
struct TorchFacts {
  std::string version;  ///< As in its metadata, which is what installers go by.
  std::string cuda;     ///< "11.3"; empty for a build without CUDA.
  std::string commit;
  std::string folder;
  std::string numpy;          ///< The installed NumPy's version, if there is one.
  Strings requirements;       ///< What torch declares.
  Strings libraries;          ///< Every shared object mapped once it is imported.
  std::string failure;        ///< Why it does not import; empty if it does.
  bool absent = false;        ///< There is no torch to import.
  std::string own_version;    ///< `torch.__version__`
  std::string numpy_failure;  ///< Why a tensor cannot become an array of the installed NumPy.
};

/// A library that the loader refused, whether or not the package let anyone know.
struct FailedLoad {
  std::string path;
  std::string error;
};

/// How a probe's process or code came to its end.
enum class Ending {
  returned,
  raised,
  crashed,  ///< By a signal of its own making.
  exited,   ///< It left the interpreter in the middle of the probe.
  timed_out,
  killed,      ///< From outside, as the OOM killer does.
  no_gpu,      ///< Not run, for want of a GPU.
  not_reached  ///< Not run, since the extension did not load.
};

struct ProbeEvidence {
  std::string name;
  ProbeKind kind = ProbeKind::import;
  Ending ending = Ending::not_reached;
  bool passed = false;
  bool gpu = false;
  std::string expected;
  std::string actual;
  std::optional<Raised> raised;
  std::optional<Timing> timing;  ///< Of a benchmark that ran.
  int signal = 0;
  double seconds = 0;
  Strings failed_tests;  ///< As pytest or unittest named them.
  Strings refused;       ///< The paths of the `failed_loads` that happened in this probe.
  std::string output;    ///< The end of what it printed, if it failed and is not the first.
  StringMap tests;       ///< As in a ProbeResult.
};

struct BuildEvidence {
  bool failed = false;
  bool timed_out = false;
  std::string first_error;  ///< The first real error in the log, with the few lines that belong to it.
  std::string compiler;     ///< The first line of its `--version`.
  std::string torch;        ///< The version of the torch that it was built against.
  std::string cuda;         ///< That torch's CUDA version.
  std::string nvcc;         ///< "13.0.88", where there was one that fits that torch.
  Strings device_code;      ///< What the files that must hold GPU code hold: "sm_75", "compute_75".
  std::string missing;      ///< The pattern of a promised file that is not there, or has no device code.
};

/// Why a cell was never probed, where that is not the extension's doing.
struct NoVerdict {
  State state = State::error;
  std::string reason;
  bool unpublished = false;  ///< The index answered, and lacks what was asked for.
};

/// How far a package was tried: its files read, or also imported, or its recipe's probes run.
enum class Depth { linked, imported, probed };

/// Everything seen of one package beside one torch. Its verdict follows from this alone. Paths are absolute.
struct Evidence {
  Depth depth = Depth::probed;
  std::optional<NoVerdict> obstacle;
  std::optional<BuildEvidence> build;  ///< For a row built from source.
  MachineSpec machine;                 ///< What the binaries must also suit.
  PythonFacts python;
  TorchFacts torch;
  Strings library_path;  ///< LD_LIBRARY_PATH

  std::string package;
  std::string version;
  std::string declared_torch;  ///< The specifier that the package declares for torch, such as "==1.12.0".
  Strings overruled;           ///< Its other requirements that gave way to the column's.
  Strings roots;               ///< The row's top-level folders and files.
  Strings binaries;            ///< The row's ELF files.
  Strings optional;            ///< The recipe's patterns of libraries that may fail to load.
  std::string published;       ///< The day on which the package's wheel was uploaded, if the index says.

  std::vector<ProbeEvidence> probes;
  std::vector<FailedLoad> failed_loads;
  Strings entered;     ///< The `binaries` whose load began. This is known even of a probe that died.
  Strings loaded;      ///< Every shared object that a probe had mapped, less `torch.libraries`.
  Strings gil_takers;  ///< Modules whose load turned the GIL of a free-threaded Python back on.
  StringMap modules;   ///< Where torch and the modules that probes name came from.
  Strings borrowed;    ///< Loaded files that belong to a build's or another column's environment.
  Strings misplaced;   ///< Breaches of isolation that are our doing, a sentence each.
  std::string output;  ///< The end of what the probes, or the failed build, printed.

  int tries = 1;  ///< How often the probes were run; all but the last try failed.

  Linkage linkage;
  std::vector<Clash> clashes;  ///< Those of its set that concern it.
};

/// Whether a package that declares this specifier for torch, such as ">=2.1", allows that version. A
/// specifier or a version that cannot be read rules nothing out.
inline bool allows_torch(const std::string& declared, const std::string& version) {
  const std::optional<Specifier> range = Specifier::parse(declared);
  return !range || !Version::parse(version) || range->admits(version);
}

}  // namespace matrix
