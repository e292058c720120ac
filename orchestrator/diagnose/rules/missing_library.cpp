#include <set>

#include "abi/library_names.hpp"
#include "diagnose/loader_error.hpp"
#include "diagnose/rules/rules.hpp"

namespace matrix::rules {
namespace {

/// What is absent, and the advice for the first thing that is.
struct Absences {
  Strings names;
  Strings facts;
  std::string fix;

  void add(const std::string& name, const std::string& fact, const std::string& advice) {
    append_once(names, name);
    append_once(facts, fact);
    if (fix.empty()) fix = advice;
  }
};

std::string cuda_of_torch(const Situation& situation) {
  return situation.evidence.torch.cuda.empty() ? situation.linkage.torch.cuda : situation.evidence.torch.cuda;
}

/// The major versions of FFmpeg that some binary of the package is built for. Its libavutil tells.
Strings ffmpeg_majors(const Linkage& linkage) {
  constexpr int libavutil_ahead = 52;
  std::set<int> majors;
  for (const BinaryLinkage& binary : linkage.binaries) {
    for (const std::string& library : binary.missing_libraries) {
      if (const int number = number_after(library, "libavutil.so."); number > libavutil_ahead)
        majors.insert(number - libavutil_ahead);
    }
  }
  Strings words;
  for (const int major : majors) words.push_back(std::to_string(major));
  return words;
}

std::string advice_for(const std::string& library, const BinaryLinkage& binary, const Situation& situation) {
  const std::string cuda = cuda_of_torch(situation);
  const std::string rebuild = rebuild_here(situation.evidence);
  const bool for_gpu = is_gpu_library(library) || (is_torch_library(library) && contains(library, "cuda"));
  const std::string wanted = binary.traits.cuda.empty() ? "CUDA" : "CUDA " + binary.traits.cuda;
  if (for_gpu && cuda.empty()) {
    return fmt::format(
        "This torch has no CUDA. Install a {} build of torch, or the extension's CPU build; or {}.", wanted,
        rebuild);
  }
  if (for_gpu && !binary.traits.cuda.empty() && !(cuda + '.').starts_with(binary.traits.cuda + '.')) {
    return fmt::format(
        "This torch is for CUDA {0}. Install a {1} build of torch, or the extension's build for CUDA "
        "{0}; or {2}.",
        cuda, wanted, rebuild);
  }
  if (is_driver_library(library))
    return "Run it on a machine with the GPU's driver, which alone brings " + library + ".";
  if (const Strings majors = ffmpeg_majors(situation.linkage);
      !majors.empty() && starts_with_any(library, {"libav", "libsw"})) {
    return fmt::format(
        "Install FFmpeg {} with its shared libraries, from your system's packages or from conda-forge.",
        replace_all(listed(majors, majors.size()), " and ", " or "));
  }
  if (library.starts_with("libpython"))
    return fmt::format(
        "Use a Python that was built with --enable-shared, and put the folder of its {} on LD_LIBRARY_PATH.",
        library);
  if (is_torch_library(library))
    return fmt::format("Install the torch build that it was made for; or {}.", rebuild);
  return fmt::format("Install {} where the loader looks, or ship it in the wheel with `auditwheel repair`.",
                     library);
}

void add_needed(Absences& absences, const BinaryLinkage& binary, const Situation& situation) {
  const std::string path = short_path(binary.path, situation.evidence);
  for (const std::string& library : binary.missing_libraries) {
    if (library.starts_with("libpython") && !is_library_of_python(library, situation.evidence.python.version))
      continue;
    absences.add(library, fmt::format("{} needs {}", path, library), advice_for(library, binary, situation));
  }
  for (const MissingVersion& missing : binary.missing_versions) {
    if (is_system_library(file_name(missing.library))) continue;
    absences.add(fmt::format("a {} with {}", file_name(missing.library), missing.version),
                 fmt::format("{} needs {}, which {} lacks", path, missing.version, missing.library),
                 fmt::format("Install the {} that it was built against.", file_name(missing.library)));
  }
}

/// Libraries that are there, but out of the loader's reach.
void add_unreachable(Absences& absences, const Situation& situation) {
  for (const FailedLoad* load : situation.load_failures) {
    const std::optional<LoaderError> error = find_loader_error(load->error);
    if (!error || error->kind != LoaderError::Kind::library) continue;
    for (const BinaryLinkage* binary : situation.blocking) {
      const auto found = binary->preloaded.find(error->subject);
      if (found == binary->preloaded.end() || contains(situation.evidence.torch.libraries, found->second))
        continue;
      absences.add(
          found->first,
          fmt::format("{} needs {}; no search path leads to {}", short_path(binary->path, situation.evidence),
                      found->first, short_path(found->second, situation.evidence)),
          "Link it with an RPATH from $ORIGIN to that library's folder.");
    }
  }
}

}  // namespace

Finding missing_library(const Situation& situation) {
  Absences absences;
  for (const BinaryLinkage* binary : situation.blocking) add_needed(absences, *binary, situation);
  add_unreachable(absences, situation);
  const std::vector<NeededSymbol> symbols = missing_symbols(situation, [](const MissingSymbol& symbol) {
    if (symbol.difference == SymbolDifference::string_abi || symbol.difference == SymbolDifference::stdlib)
      return false;
    if (wants_newer_cuda_library(symbol)) return false;
    return symbol.owner == Owner::other ||
           (symbol.owner == Owner::torch && symbol.difference == SymbolDifference::unlinked);
  });
  for (const auto& [binary, symbol] : symbols) {
    const bool unlinked = symbol->difference == SymbolDifference::unlinked;
    const std::string name = unlinked ? "a link to " + symbol->library : "another " + symbol->library;
    absences.add(name, fmt::format("{} needs {}", short_path(binary->path, situation.evidence), name),
                 unlinked ? fmt::format("Link it against {}.", symbol->library)
                          : fmt::format("Install the {} that it was built against.", symbol->library));
  }
  if (!symbols.empty()) append(absences.facts, list_symbols(situation, symbols));
  if (!import_order(situation)) {
    for (const std::string& path : situation.evidence.borrowed) {
      absences.add(file_name(path), fmt::format("It loaded {}, which only the build's environment has", path),
                   "Ship that library with the extension, or declare the package that has it.");
    }
  }
  if (absences.names.empty()) return {};
  return Cause{.id = CauseId::missing_library,
               .summary = fmt::format("It needs {}, which it cannot find beside {}.",
                                      listed(absences.names, 3), torch_name(situation.evidence)),
               .evidence = absences.facts,
               .fix = absences.fix};
}

Finding warn_of_driver(const Situation& situation) {
  Strings facts;
  for (const BinaryLinkage* binary : situation.working) {
    if (!binary->driver_libraries.empty())
      facts.push_back(short_path(binary->path, situation.evidence) + " needs " +
                      listed(binary->driver_libraries));
  }
  if (facts.empty()) return {};
  return Cause{.id = CauseId::missing_library,
               .summary = "It loads only on a machine with the GPU's driver.",
               .evidence = facts,
               .fix = "Nothing, on such a machine. No package brings the driver's libraries."};
}

Finding warn_of_torchs_own_needs(const Situation& situation) {
  Strings names;
  Strings facts;
  for (const auto& [library, user] : situation.linkage.torch_lacks) {
    names.push_back(library);
    facts.push_back(fmt::format("torch's {} needs {}", user, library));
  }
  if (names.empty()) return {};
  return Cause{
      .id = CauseId::torch_broken,
      .summary = fmt::format("{} imports only on a machine that has {}, which neither it nor Windows brings.",
                             torch_name(situation.evidence), listed(names, 3)),
      .evidence = facts,
      .fix = fmt::format("Take another release of torch, or install {} there.", listed(names, 3))};
}

Finding warn_of_missing_libraries(const Situation& situation) {
  Strings facts;
  for (const BinaryLinkage* binary : situation.exempt) {
    const std::string path = short_path(binary->path, situation.evidence);
    if (!binary->missing_libraries.empty())
      facts.push_back(path + " needs " + listed(binary->missing_libraries));
  }
  const std::size_t files = facts.size();
  if (files == 0) return {};
  append(facts, exemption_lines(situation, situation.exempt));
  return Cause{.id = CauseId::missing_library,
               .summary = fmt::format("{} that the package seems able to do without cannot load here.",
                                      counted(files, "file")),
               .evidence = facts,
               .fix = "Nothing, unless you need what they offer: then install the libraries that they name."};
}

}  // namespace matrix::rules
