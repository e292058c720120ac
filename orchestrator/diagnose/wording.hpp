#pragma once

// The phrases and lists that several rules share.

#include <functional>

#include "diagnose/situation.hpp"

namespace matrix {

/// A missing symbol, and the first binary that wants it.
struct Wanted {
  const BinaryLinkage* binary;
  const MissingSymbol* symbol;
};
/// The distinct missing symbols of the blocking binaries that pass the test.
std::vector<Wanted> missing_symbols(const Situation& situation,
                                    const std::function<bool(const MissingSymbol&)>& test);
/// How many symbols are missing in all, then each of these with its library and its twin.
Strings list_symbols(const Situation& situation, const std::vector<Wanted>& symbols);

/// Whether the symbol can only be missing for its string ABI, or for its standard library.
bool shows_string_abi(const MissingSymbol& symbol, const Traits& torch);
bool shows_stdlib(const MissingSymbol& symbol, const Traits& torch);

/// A path from its package's folder on: "functorch/_C.so".
std::string short_path(const std::string& path, const Evidence& evidence);
/// For each of these binaries that an exemption spares, a line that says why it does not count.
Strings exemption_lines(const Situation& situation, const Binaries& binaries);
/// "torch 1.12.0+cpu"
std::string torch_name(const Evidence& evidence);
/// What is known of the torch that the binary was built against, a fact a line.
Strings provenance(const Situation& situation, const BinaryLinkage& binary);
/// The advice to build again, against the torch at hand.
std::string rebuild_here(const Evidence& evidence);
/// "a, b and c", or past `limit`, "a, b and 3 more".
std::string listed(const Strings& items, std::size_t limit = 6);
/// "RTX 5090 (sm_120) and sm_70"
std::string listed(const std::vector<Gpu>& gpus);
/// The distinct lines of `text` that hold one of the phrases; at most a handful.
Strings lines_with(std::string_view text, std::initializer_list<std::string_view> phrases);

}  // namespace matrix
