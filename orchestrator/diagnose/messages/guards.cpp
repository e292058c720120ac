// What packages say when they test the versions of other packages, and what their own versions say of torch.

#include "diagnose/messages/messages.hpp"
#include "diagnose/stated_versions.hpp"
#include "packages/version.hpp"

namespace matrix::messages {

Answer read_version_test(const Paste& paste) {
  if (const auto hit = paste.find({"Found an incompatible version of"})) {
    const std::string name = first_word(hit->after, "_-");
    const std::string bound = first_number(after_last(first_line(hit->after), "above"));
    return Interpretation(hit->line).suggests(
        CauseId::version_guard, fmt::format("A package refuses this release of {} on purpose.", name),
        fmt::format("Install {}{} in a release that fits your torch, or uninstall it if you do not use it.",
                    name, bound.empty() ? "" : ">=" + bound));
  }
  if (const auto hit = paste.find({"is required for a normal functioning of this module, but found"})) {
    const std::string wanted = after_last(trim(hit->lead), " ");
    return Interpretation(hit->line).suggests(
        CauseId::version_guard, "A package refuses the installed release of another on purpose.",
        fmt::format("Install '{}', or upgrade the package that asks for it.", wanted));
  }
  for (const PhraseMatch& hit : paste.find_all({"too new", "too old"})) {
    if (!matches("*torch*[0-9].[0-9]*",
                 lower(hit.lead.substr(hit.lead.size() - std::min<std::size_t>(hit.lead.size(), 60)))))
      continue;
    return Interpretation(hit.line).suggests(
        CauseId::version_guard, "The package refuses this torch on purpose.",
        contains(hit.line, "too new") ? "Upgrade the package, or install an older torch."
                                      : "Upgrade torch, with the extensions that go with it.");
  }
  const auto hit =
      paste.find({"upgrade torch to at least", "Disabling PyTorch because PyTorch >=", "requires torch>=",
                  "requires PyTorch >=", "requires PyTorch version", "upgrade to torch >="});
  if (!hit || contains(hit->line, "but you have")) return std::nullopt;
  const std::string bound =
      first_number(replace_all(replace_all(hit->after.substr(0, 30), "v", ""), ">", ""));
  if (bound.empty()) return std::nullopt;
  return Interpretation(hit->line).suggests(
      CauseId::version_guard, fmt::format("The package refuses a torch before {} on purpose.", bound),
      fmt::format(
          "Install torch>={} with the extensions that go with it, or an older release of the package.",
          bound));
}

Answer read_tagged_build(const Paste& paste) {
  if (!paste.has({"undefined symbol", "DLL load failed", "WinError 127", "Symbol not found",
                  "Could not load this library"}) ||
      !paste.has({"torch1.", "torch2.", "+pt1", "+pt2"}))
    return std::nullopt;
  const StatedVersions stated = stated_versions(paste.text());
  const std::string torch = lookup(stated.packages, "torch");
  for (const auto& [name, version] : stated.packages) {
    const std::string built_for = torch_in_local_version(version);
    if (torch.empty() || built_for.empty() || built_for == minor_version(torch) ||
        contains(version, "andhigher"))
      continue;
    return Interpretation(fmt::format("{} {} is installed beside torch {}, and a binary does not load", name,
                                      version, torch))
        .suggests(
            CauseId::torch_version,
            fmt::format("This {} was built for torch {}, as its version says.", name, built_for),
            fmt::format("Install its wheel for torch {}, from where this one came, or install torch {}.",
                        minor_version(torch), built_for));
  }
  return std::nullopt;
}

}  // namespace matrix::messages
