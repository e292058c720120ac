// The complaints of dyld, macOS's loader, in the wording before and from macOS 12.

#include "diagnose/messages/messages.hpp"
#include "mangling/symbol.hpp"

namespace matrix::messages {
namespace {

/// The path that follows a label, less the UUID that may stand before it.
std::string path_after(std::string_view text, std::string_view label) {
  const std::size_t at = text.find(label);
  if (at == std::string_view::npos) return {};
  std::string path = first_line(text.substr(at + label.size()));
  if (path.starts_with('<')) path.erase(0, path.find('>') + 1);
  for (const std::string_view end : {" Expected in", " (", " Reason:", "\\n"})
    path = path.substr(0, path.find(end));
  return trim(path);
}

/// A wrapped name goes on in the next line if it demangles only with it.
std::string symbol_in(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \n'\"(\\"), text.size()));
  // Mach-O puts an underscore before every name.
  if (text.starts_with('_') && !text.starts_with("_Z")) text.remove_prefix(1);
  std::string first = first_word(text);
  std::string symbol = first;
  while (symbol.starts_with("_Z") && demangle(symbol) == symbol) {
    text.remove_prefix(std::min(first_word(text).size(), text.size()));
    if (!text.starts_with('\n')) return first;
    text.remove_prefix(1);
    symbol += first_word(text);
  }
  return symbol;
}

Answer read_foreign_mach_o(const Paste& paste) {
  if (const std::optional<PhraseMatch> hit = paste.find(
          {"is an incompatible architecture", "but wrong architecture", "missing compatible architecture"})) {
    const auto named = [&](std::string_view label) {
      const std::string both = up_to(hit->after + '\n', "\n");
      return contains(both, label)
                 ? first_word(replace_all(both.substr(both.find(label) + label.size()), "(", ""))
                 : std::string();
    };
    const std::string has = named("have");
    const std::string needs = named("need");
    return Interpretation(hit->line).suggests(
        CauseId::platform,
        has.empty() || needs.empty()
            ? "The file is for another processor than this Python."
            : fmt::format("The file is for {}, and this Python runs as {}.", has, needs),
        "Install the package again with this Python and --force-reinstall --no-cache-dir; for a build, set "
        "ARCHFLAGS to Python's processor. On Apple silicon, use an arm64 Python outside Rosetta.");
  }
  const std::optional<PhraseMatch> hit =
      paste.find({"not a mach-o file", "not valid mach-o file", "unknown file type, first eight bytes"});
  if (!hit) return std::nullopt;
  return Interpretation(hit->line).suggests(CauseId::platform,
                                            "The file is not a macOS binary; most often it is Linux's.");
}

Interpretation too_new(const PhraseMatch& hit) {
  return Interpretation(hit.line).suggests(
      CauseId::system_runtime, "It was built for a newer macOS than this one.",
      "Update macOS, install an older release of the package, or build it on this machine.");
}

}  // namespace

Answer read_dyld(const Paste& paste, const ReleasesWith& releases_with) {
  for (const PhraseMatch& hit : paste.find_all({"symbol not found in flat namespace", "Symbol not found:"})) {
    const std::string symbol = symbol_in(hit.after);
    if (symbol.empty() ||
        !(first_word(replace_all(hit.after, "(", "")).starts_with('_') || contains(hit.before, "dlopen(")))
      continue;
    if (starts_with_any(path_after(hit.after, "Expected in:"), {"/usr/lib/", "/System/"}))
      return too_new(hit);
    std::string file = path_after(hit.after, "Referenced from:");
    if (file.empty() && contains(hit.before, "dlopen("))
      file = up_to(after_last(hit.before, "dlopen("), ", ");
    return read_symbol({.file = file, .subject = symbol}, System::macos, while_torch_loads(hit),
                       releases_with);
  }
  if (Answer answer = read_foreign_mach_o(paste)) return answer;
  if (const std::optional<PhraseMatch> hit = paste.find({"which is newer than running OS"}))
    return too_new(*hit);
  const std::optional<PhraseMatch> hit = paste.find({"Library not loaded:"});
  if (!hit) return std::nullopt;
  const std::string library = first_word(hit->after, "_-+./@");
  if (library.starts_with("/System/Library/")) return too_new(*hit);
  return read_library(
      library, while_torch_loads(*hit) || is_part_of_torch(path_after(hit->after, "Referenced from:")));
}

}  // namespace matrix::messages
