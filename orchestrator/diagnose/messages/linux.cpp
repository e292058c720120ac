// The complaints of glibc's and of musl's loader.

#include "diagnose/messages/messages.hpp"
#include "diagnose/pasted_text.hpp"

namespace matrix::messages {
namespace {

constexpr std::string_view in_paths = "_-+./";

Interpretation read_loader_error(const LoaderError& error, const Paste& paste,
                                 const ReleasesWith& releases_with) {
  const auto in_torch = [&](std::string_view phrase) {
    const std::optional<PhraseMatch> hit = paste.find({phrase});
    return hit && while_torch_loads(*hit);
  };
  switch (error.kind) {
    case LoaderError::Kind::symbol:
      return read_symbol(error, System::gnu, in_torch("undefined symbol:"), releases_with);
    case LoaderError::Kind::library:
      return read_library(error.subject, in_torch("cannot open shared object file"));
    case LoaderError::Kind::version: {
      Interpretation reading(
          fmt::format("{} needs {}, which the library that was found lacks", error.file, error.subject));
      if (starts_with_any(error.subject, {"libcu", "libnv", "libnccl"}))
        return reading.suggests(CauseId::cuda_libraries,
                                "The CUDA library that was found is of another version.");
      const bool system = starts_with_any(error.subject, {"GLIBC", "CXXABI", "GCC_", "GOMP_", "OMP_"});
      return reading.suggests(system ? CauseId::system_runtime : CauseId::missing_library,
                              "It was built with a newer library than this host's.");
    }
    case LoaderError::Kind::executable_stack:
      break;
  }
  return Interpretation(error.file + " asks for an executable stack")
      .suggests(CauseId::system_runtime, "glibc refuses an executable stack from 2.41.",
                "Run `patchelf --clear-execstack` on the file, or install a newer build of it.");
}

/// How glibc before 2.31 tells of a symbol that lacks its version: "F: symbol S, version V not defined in".
std::optional<LoaderError> find_unversioned_symbol(const Paste& paste) {
  const std::optional<PhraseMatch> hit = paste.find({"not defined in file"});
  if (!hit || !contains(hit->lead, "symbol ")) return std::nullopt;
  return LoaderError{.file = last_word(hit->lead.substr(0, hit->lead.rfind("symbol ")), in_paths),
                     .subject = first_word(after_last(hit->lead, "symbol ")),
                     .version = last_word(hit->lead, in_paths)};
}

Answer read_static_tls(const Paste& paste) {
  if (const std::optional<PhraseMatch> hit = paste.find({"cannot allocate memory in static TLS block"})) {
    const std::string file = last_word(hit->before, in_paths);
    const std::string library = contains(file, ".so") ? file : "LIBRARY";
    return Interpretation(hit->line).suggests(
        CauseId::static_tls,
        "The library needs thread storage that is set aside at start, and too little of it is left.",
        fmt::format(
            "Start Python with LD_PRELOAD={}, or import its package before all else. From glibc 2.32, "
            "GLIBC_TUNABLES=glibc.rtld.optional_static_tls=65536 sets more aside.",
            library));
  }
  const std::optional<PhraseMatch> hit = paste.find({"cannot load any more object with static TLS"});
  if (!hit) return std::nullopt;
  return Interpretation(hit->line).suggests(
      CauseId::static_tls, "This old glibc has no slot left for another library with static thread storage.",
      "Import the package that fails before all others, or use a host with glibc 2.22 or later.");
}

Answer read_foreign_file(const Paste& paste) {
  if (const std::optional<PhraseMatch> hit = paste.find({"invalid ELF header"})) {
    return Interpretation(hit->line).suggests(
        CauseId::platform, "The file is not a Linux binary: it is for macOS or Windows, or it is damaged.",
        "Install the package again on this machine, in place of a copy from another; `file` says what it "
        "is.");
  }
  const std::optional<PhraseMatch> hit =
      paste.find({"wrong ELF class", "ELF file OS ABI invalid", "ELF file data encoding not",
                  "ELF load command alignment not page-aligned", "ELF load command address/offset not",
                  "CPU ISA level is lower than required"});
  if (!hit) return std::nullopt;
  return Interpretation(hit->line).suggests(CauseId::platform,
                                            "The file was built for another kind of processor or system.");
}

}  // namespace

Answer read_glibc(std::string_view text, const Paste& paste, const ReleasesWith& releases_with) {
  if (const std::optional<LoaderError> error = find_unversioned_symbol(paste))
    return read_symbol(*error, System::gnu, false, releases_with);
  // Rejoining lines is slow, so a long log is first searched for the bare phrases.
  if (const std::optional<LoaderError> error =
          paste.has(loader_phrases) ? find_loader_error(unwrap_loader_error(text)) : std::nullopt)
    return read_loader_error(*error, paste, releases_with);
  if (Answer answer = read_static_tls(paste)) return answer;
  return read_foreign_file(paste);
}

Answer read_musl(const Paste& paste, const ReleasesWith& releases_with) {
  const auto for_glibc = [](const PhraseMatch& hit) {
    return Interpretation(hit.line).suggests(
        CauseId::platform, "The binary was built for glibc, and this system has musl.",
        "Use an image with glibc, such as Debian's, in place of Alpine.");
  };
  if (const std::optional<PhraseMatch> hit = paste.find({"Error loading shared library "})) {
    const std::string library = first_word(hit->after, in_paths);
    if (library.starts_with("ld-linux") || contains(hit->line, "Exec format error")) return for_glibc(*hit);
    if (contains(library, ".so")) return read_library(library, while_torch_loads(*hit));
  }
  const std::optional<PhraseMatch> hit = paste.find({"Error relocating /"});
  if (!hit || !contains(hit->line, ": symbol not found")) return std::nullopt;
  const LoaderError error{.file = '/' + up_to(hit->after, ": "),
                          .subject = last_word(up_to(hit->after, ": symbol not found"))};
  if (!starts_with_any(error.subject, {"_Z", "Py", "_Py", "aoti_", "torch_"})) return for_glibc(*hit);
  return read_symbol(error, System::gnu, false, releases_with);
}

}  // namespace matrix::messages
