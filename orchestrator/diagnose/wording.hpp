#pragma once

// These functions build the phrases and lists that several rules put in their causes.

#include <functional>

#include "diagnose/situation.hpp"

namespace matrix {

/// A missing symbol, and the first binary that needs it.
struct NeededSymbol {
  const BinaryLinkage* binary;
  const MissingSymbol* symbol;
};
/// The missing symbols that pass `test`, from the binaries that block the package, without repeats.
std::vector<NeededSymbol> missing_symbols(const Situation& situation,
                                          const std::function<bool(const MissingSymbol&)>& test);
/// Lines of evidence: how many symbols are missing in all, then each of `symbols` with its library and the
/// most similar symbol that exists.
Strings list_symbols(const Situation& situation, const std::vector<NeededSymbol>& symbols);

/// The binaries that must suit the target machine: those that load and use torch, and the siblings that they
/// link.
Binaries binaries_for_machine(const Situation& situation);

/// Whether the symbol can only be missing because its _GLIBCXX_USE_CXX11_ABI differs from torch's.
bool shows_string_abi(const MissingSymbol& symbol, const BinaryTraits& torch);
/// Whether the symbol can only be missing because one side uses libc++ and the other libstdc++.
bool shows_stdlib(const MissingSymbol& symbol, const BinaryTraits& torch);

/// Shortens a path so that it starts at its package's folder: "functorch/_C.so".
std::string short_path(const std::string& path, const Evidence& evidence);
/// For each of these binaries that is exempt, a line that says why the binary does not count.
Strings exemption_lines(const Situation& situation, const Binaries& binaries);
/// torch's name for a sentence: "torch 1.12.0+cpu", or "this torch" if the version is unknown.
std::string torch_name(const Evidence& evidence);
/// What is known of the torch that the binary was built against, one fact on each line.
Strings provenance(const Situation& situation, const BinaryLinkage& binary);
/// The advice to rebuild the package against the torch at hand, with the command.
std::string rebuild_here(const Evidence& evidence);
/// Joins items as "a, b and c", or past `limit`, as "a, b and 3 more".
std::string listed(const Strings& items, std::size_t limit = 6);
/// Joins GPUs as "RTX 5090 (sm_120) and sm_70".
std::string listed(const std::vector<Gpu>& gpus);
/// Up to four distinct lines of `text` that hold one of the phrases.
Strings lines_with(std::string_view text, std::initializer_list<std::string_view> phrases);

}  // namespace matrix
