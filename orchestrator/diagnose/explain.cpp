#include "diagnose/explain.hpp"

#include "abi/library_names.hpp"
#include "abi/shims.hpp"
#include "diagnose/loader_error.hpp"
#include "diagnose/pasted_text.hpp"
#include "diagnose/rules/rules.hpp"
#include "text/symbol.hpp"

namespace matrix {
namespace {

constexpr std::string_view ask_doctor =
    "`matrix doctor`, or `matrix explain --python PYTHON`, reads the binaries and tells.";

/// The general advice for a cause that the text alone suggests.
std::string fix_for(std::string_view id) {
  static const std::map<std::string_view, std::string_view> fixes{
      {"torch-version",
       "Install the torch that the extension was built for, or rebuild it against this one."},
      {"torch-layout",
       "Run `matrix doctor` in that environment: it tells which torch each extension was built for."},
      {"cxx11-abi", "Rebuild it with -D_GLIBCXX_USE_CXX11_ABI set to torch.compiled_with_cxx11_abi()."},
      {"cxx-stdlib", "Rebuild it with g++, or with clang++ -stdlib=libstdc++."},
      {"pybind11-abi", "Rebuild it against this very torch build with torch.utils.cpp_extension."},
      {"borrowed-symbol", "Rebuild it against this torch, or use the torch build that it was made with."},
      {"system-runtime", "Rebuild it on this host, or use a newer glibc or libstdc++."},
      {"missing-library",
       "Install builds of torch and the extension for the same CUDA, and the libraries they need."},
      {"import-order", "Import torch before the extension."},
      {"own-symbol",
       "Add the source file or library that defines it to the link, and rebuild from a clean tree."},
      {"python-abi", "Install its wheel for this Python, or rebuild it with this Python."},
      {"numpy-abi", "Install the NumPy that it was built for (often 'numpy<2'), or rebuild it."},
      {"shadowed-install",
       "Remove the copy that you do not mean to use; PYTHONNOUSERSITE=1 turns the user site off."},
      {"torch-broken", "Install torch again in a new environment, with nothing on LD_LIBRARY_PATH."},
      {"version-guard", "Install the torch that the message asks for."},
      {"duplicate-registration", "Load only one copy of the library, or use TORCH_LIBRARY_FRAGMENT."},
      {"crash", "Rebuild the extensions against this torch; if it still crashes, run it under gdb."},
      {"unknown", "Paste the whole output: the first error is often far above the last."}};
  return std::string(fixes.at(id));
}

/// The causes that one reading of the text allows.
class Reading {
 public:
  explicit Reading(Strings proven) : proven_(std::move(proven)) {}

  Reading& suggests(std::string_view id, std::string summary) {
    causes_.push_back({.id = std::string(id), .summary = std::move(summary), .fix = fix_for(id)});
    return *this;
  }

  Findings finish() {
    for (const std::string& fact : proven_) causes_.front().evidence.push_back("The text proves: " + fact);
    Strings ids;
    for (const Cause& cause : causes_) ids.push_back(cause.id);
    if (ids.size() > 1) {
      causes_.front().evidence.push_back(fmt::format("It leaves open: {}. {}", listed(ids), ask_doctor));
    }
    return {.findings = causes_};
  }

 private:
  Strings proven_;
  std::vector<Cause> causes_;
};

bool is_part_of_torch(const std::string& file) {
  return contains(file, "/torch/lib/") || contains(file, "/torch/_C") || contains(file, "/nvidia/");
}

/// A return type is not in a mangled name; only the function's own name can hint at a string.
bool may_return_text(const std::string& symbol) {
  const SymbolPlace place = place_of(symbol);
  if (place.scopes.size() < 2) return false;
  const std::string name = lower(std::string(place.scopes.back().substr(place.scopes.end()[-2].size())));
  return !lines_with(name, {"name", "str", "repr", "message", "msg", "what", "dump", "version", "config",
                            "backtrace"})
              .empty() &&
         !contains(name, "stride") && !contains(name, "stream");
}

void read_torch_symbol(Reading& reading, const std::string& symbol) {
  constexpr std::string_view other_version = "It may have been built against another version of torch.";
  const CxxAbi abi = abi_of(symbol);
  if (abi == CxxAbi::new_string) {
    reading.suggests("cxx11-abi",
                     "It was compiled with _GLIBCXX_USE_CXX11_ABI=1, and torch's wheels through 2.5 with 0.");
  }
  reading.suggests("torch-version", std::string(other_version));
  if (abi == CxxAbi::old_string) {
    reading.suggests(
        "cxx11-abi",
        "It was compiled with _GLIBCXX_USE_CXX11_ABI=0; conda's torch, and wheels from 2.7, with 1.");
  } else if (abi == CxxAbi::unknown && may_return_text(symbol)) {
    reading.suggests("cxx11-abi",
                     "The function may return a string, which its name would show only in the new ABI.");
  }
}

/// The binary wants one of the releases that have its symbol, whatever keeps it from the torch at hand.
Findings name_releases(Findings findings, const std::string& releases) {
  if (releases.empty()) return findings;
  Strings& evidence = findings.findings.front().evidence;
  evidence.insert(evidence.begin() + 1, "The releases of torch that have the symbol: " + releases);
  for (Cause& cause : findings.findings) {
    if (cause.id != "torch-version") continue;
    cause.summary = fmt::format("It wants one of the releases of torch that have the symbol: {}.", releases);
    cause.fix = fmt::format(
        "Install the one of torch {} that the extension was built for, or the extension's release for "
        "this torch. `matrix check EXTENSION --torch all` shows which.",
        releases);
  }
  return findings;
}

Findings read_symbol(const LoaderError& error, const ReleasesWith& releases_with) {
  const std::string& symbol = error.subject;
  const std::string file = error.file.empty() ? "a binary" : error.file;
  Reading reading(
      {fmt::format("{} wants {}, which nothing that was loaded defines", file, readable(symbol))});
  const std::string releases = releases_with && !place_of(symbol).standard && error.version.empty()
                                   ? releases_with(symbol)
                                   : std::string();
  const bool of_torch = in_torch_namespace(symbol) || is_shim(symbol) ||
                        demangle(symbol).starts_with("THP") || is_torch_caster(symbol) ||
                        (!releases.empty() && (may_be_shim(symbol) || place_of(symbol).mangled));
  if (is_part_of_torch(file)) {
    reading.suggests("torch-broken",
                     "The file is torch's own: a library that it depends on is of another version.");
  } else if (is_python_symbol(symbol)) {
    reading.suggests("python-abi", "The symbol is Python's: the module was built for another Python.");
  } else if (abi_of(symbol) == CxxAbi::libcxx) {
    reading.suggests(
        "cxx-stdlib",
        "It was compiled against libc++ (std::__1), and torch's Linux builds against libstdc++.");
  } else if (starts_with_any(error.version, {"GLIBC", "CXXABI", "GCC_", "GOMP_"})) {
    reading.suggests("system-runtime",
                     fmt::format("The library that was loaded is too old for {}.", error.version));
  } else if (place_of(symbol).standard) {
    reading
        .suggests("borrowed-symbol",
                  "The symbol is the C++ runtime's and has no version: the build's torch lent it.")
        .suggests("system-runtime", "A newer libstdc++ may have the symbol.");
  } else if (of_torch) {
    read_torch_symbol(reading, symbol);
  } else if (!error.version.empty() ||
             starts_with_any(symbol, {"cuda", "__cuda", "cublas", "cudnn", "nccl", "__nv"})) {
    reading.suggests("missing-library",
                     "The symbol is another library's, which is absent or of another version.");
  } else {
    reading.suggests("own-symbol",
                     "The symbol is not in torch's namespaces, so the extension should have brought it.");
    if (may_be_shim(symbol))
      reading.suggests("torch-version",
                       "The functions of a newer torch's stable ABI are named like this too.");
    if (abi_of(symbol) != CxxAbi::unknown) {
      reading.suggests("cxx11-abi", "A library that it links may define it for the other string ABI.");
    }
  }
  if (contains(file, "/.local/lib/python")) {
    reading.suggests("shadowed-install",
                     "The file is in the user site, which hides an environment's own copy.");
  } else if (of_torch && abi_of(symbol) != CxxAbi::libcxx) {
    reading.suggests("shadowed-install",
                     "Another copy of torch or of the extension may be hiding the right one.");
  }
  return name_releases(reading.finish(), of_torch ? releases : "");
}

Findings read_library(const std::string& library) {
  const std::string name = file_name(library);
  Reading reading({fmt::format("the loader did not find {}", library)});
  if (name == "libtorch_global_deps.so") {
    return reading.suggests("torch-broken", "One of torch's own files is gone.").finish();
  }
  if (name.starts_with("libpython"))
    return reading.suggests("python-abi", "It was linked to another Python.").finish();
  const bool for_gpu = is_gpu_library(name) || contains(name, "cuda") || contains(name, "hip");
  if (is_torch_library(name) && !for_gpu) {
    return reading.suggests("import-order", "Every torch has this library, and loads it when it is imported.")
        .finish();
  }
  reading.suggests("missing-library",
                   for_gpu ? "It was built for a GPU toolkit that this torch was not built for."
                           : "A library that it needs is not installed, or not on the search path.");
  if (for_gpu)
    reading.suggests("import-order", "If this torch does have the library, it was not imported first.");
  return reading.finish();
}

Findings read_loader_error(const LoaderError& error, const ReleasesWith& releases_with) {
  switch (error.kind) {
    case LoaderError::Kind::symbol:
      return read_symbol(error, releases_with);
    case LoaderError::Kind::library:
      return read_library(error.subject);
    case LoaderError::Kind::version: {
      const bool system = starts_with_any(error.subject, {"GLIBC", "CXXABI", "GCC_", "GOMP_", "OMP_"});
      return Reading({fmt::format("{} needs {}, which the library that was found lacks", error.file,
                                  error.subject)})
          .suggests(system ? "system-runtime" : "missing-library",
                    "It was built with a newer library than this host's.")
          .finish();
    }
    case LoaderError::Kind::executable_stack:
      break;
  }
  Findings findings = Reading({error.file + " asks for an executable stack"})
                          .suggests("system-runtime", "glibc refuses an executable stack from 2.41.")
                          .finish();
  findings.findings.front().fix =
      "Run `patchelf --clear-execstack` on the file, or install a newer build of it.";
  return findings;
}

/// Messages that some program prints for one reason alone.
std::optional<Findings> read_plain_message(std::string_view text) {
  const auto reading = [](const Strings& seen, std::string_view id, const char* summary) {
    return Reading({seen.front()}).suggests(id, summary).finish();
  };
  if (const Strings seen = lines_with(text, {"Python version mismatch"}); !seen.empty()) {
    return reading(seen, "python-abi", "The module was built for another Python.");
  }
  if (const Strings seen = rules::registration_complaints(text); !seen.empty()) {
    return Reading({seen.front()})
        .suggests("duplicate-registration", "An operator, a namespace or a type is registered twice.")
        .suggests("shadowed-install", "Two copies of one library may both be loaded.")
        .finish();
  }
  if (const Strings seen = lines_with(text, {": error: ", ": fatal error: ", "CMake Error", "nvcc fatal",
                                             "CUDA_HOME", "mismatches the version that was used to compile"});
      !seen.empty()) {
    return Findings{.findings = {rules::build_failure({.first_error = seen.front()}, text)}};
  }
  if (const Strings seen = rules::numpy_complaints(text); !seen.empty()) {
    return reading(seen, "numpy-abi", "A module was built for another NumPy.");
  }
  if (const Strings seen =
          lines_with(text, {"were compiled with different CUDA", "not compatible with the PyTorch"});
      !seen.empty()) {
    return reading(seen, "version-guard", "The package refuses this torch on purpose.");
  }
  if (const Strings seen = lines_with(text, {"Segmentation fault", "core dumped", "Illegal instruction"});
      !seen.empty()) {
    return Reading({seen.front()})
        .suggests("crash", "The process died of a signal.")
        .suggests("torch-layout",
                  "An extension built against another torch can crash with every symbol resolved.")
        .suggests("torch-version",
                  "One that binds lazily dies when it calls a function that this torch lacks.")
        .finish();
  }
  return std::nullopt;
}

/// Errors that are only the echo of a load that failed out of sight.
std::optional<Findings> read_echo(std::string_view text) {
  Strings seen = lines_with(text, {"'_OpNamespace'", "No such operator", "Could not load this library",
                                   "Couldn't load custom C++ ops"});
  for (const std::string& line : lines_with(text, {" does not exist"})) {
    if (contains(line, "operator ")) seen.push_back(line);
  }
  if (seen.empty()) return std::nullopt;
  Findings findings = Reading({"a library did not load, and the reason was hidden: " + seen.front()})
                          .suggests("torch-version", "The library may have been built against another torch.")
                          .suggests("cxx11-abi", "It may have been compiled for the other string ABI.")
                          .suggests("missing-library", "It may need a CUDA library that this torch lacks.")
                          .finish();
  findings.findings.front().fix = "Run `matrix doctor` in that environment: it shows the load error.";
  return findings;
}

}  // namespace

Findings explain_text(std::string_view text, const ReleasesWith& releases_with) {
  const std::string plain = unwrap_loader_error(text);
  if (const std::optional<LoaderError> error = find_loader_error(plain))
    return read_loader_error(*error, releases_with);
  const std::string pairs = joined_pairs(text);
  for (const auto read : {read_plain_message, read_echo}) {
    for (const std::string* reading : {&plain, &pairs}) {
      if (std::optional<Findings> findings = read(*reading)) return *findings;
    }
  }
  if (contains(pairs + plain, "Exception raised from ") && contains(plain, "frame #")) {
    Findings findings =
        Reading({"an error of torch's reached Python with its C++ frames"})
            .suggests("pybind11-abi", "The module that raised it has another pybind11 key than torch.")
            .finish();
    findings.findings.front().evidence.push_back(fmt::format(
        "It leaves open: TORCH_SHOW_CPP_STACKTRACES=1 adds the same frames, as does a crash handler. {}",
        ask_doctor));
    return findings;
  }
  return Reading({}).suggests("unknown", "Nothing in the text points to a mismatch of binaries.").finish();
}

std::string binary_named_in(std::string_view text) {
  const std::optional<LoaderError> error = find_loader_error(unwrap_loader_error(text));
  return error ? error->file : std::string();
}

Findings settle(const Findings& from_text, Findings from_environment) {
  const auto is_suggested = [&](const Cause& cause) {
    return std::ranges::count(from_text.findings, cause.id, &Cause::id) > 0;
  };
  std::vector<Cause>& found = from_environment.findings;
  // What is only a risk to `doctor` has happened, if the text shows it.
  for (auto warning = from_environment.warnings.begin(); warning != from_environment.warnings.end();
       ++warning) {
    if (warning->id != "pybind11-abi" || !is_suggested(*warning)) continue;
    found.push_back(*warning);
    from_environment.warnings.erase(warning);
    break;
  }
  if (std::ranges::stable_partition(found, is_suggested).begin() != found.begin()) return from_environment;
  const std::size_t first = found.size();
  found.insert(found.end(), from_text.findings.begin(), from_text.findings.end());
  found[first].evidence.emplace_back(
      "The environment that was examined does not show this; the error may be from another");
  return from_environment;
}

}  // namespace matrix
