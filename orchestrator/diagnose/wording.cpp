#include "diagnose/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "abi/built_for.hpp"
#include "fixes/install.hpp"
#include "mangling/symbol.hpp"

namespace matrix {
namespace {

std::string describe(const MissingSymbol& symbol) {
  std::string text = readable(symbol.name);
  std::string similar_symbol = readable(symbol.similar_symbol);
  // MSVC's names hold the return type, which is long and seldom what differs.
  const std::string result = text.substr(std::min(text.find(" -> "), text.size()));
  if (similar_symbol.empty() || similar_symbol.ends_with(result)) {
    text.resize(text.size() - result.size());
    similar_symbol.resize(similar_symbol.empty() ? 0 : similar_symbol.size() - result.size());
  }
  if (!symbol.version.empty() && symbol.version != symbol.library) text += '@' + symbol.version;
  switch (symbol.difference) {
    case SymbolDifference::none_similar:
      return symbol.library.empty() ? text : fmt::format("{}: not in {}", text, symbol.library);
    case SymbolDifference::unlinked:
      return fmt::format("{}: it is in {}, which is not linked", text, symbol.library);
    case SymbolDifference::linkage:
      return fmt::format("{}: {} has {}, and only one of the two is extern \"C\"", text, symbol.library,
                         similar_symbol);
    default:
      return fmt::format("{}: {} has {}", text, symbol.library, similar_symbol);
  }
}

}  // namespace

std::vector<NeededSymbol> missing_symbols(const Situation& situation,
                                          const std::function<bool(const MissingSymbol&)>& test) {
  std::vector<NeededSymbol> found;
  std::unordered_set<std::string_view> seen;
  for (const BinaryLinkage* binary : situation.blocking) {
    for (const MissingSymbol& symbol : binary->missing) {
      if (test(symbol) && seen.insert(symbol.name).second) found.push_back({binary, &symbol});
    }
  }
  return found;
}

Strings list_symbols(const Situation& situation, const std::vector<NeededSymbol>& symbols) {
  const std::size_t total = missing_symbols(situation, [](const MissingSymbol&) { return true; }).size();
  Strings text{
      fmt::format("{} unresolved{}", counted(total, "symbol"),
                  total == symbols.size() ? "" : fmt::format(", {} for this reason", symbols.size()))};
  const BinaryLinkage* last = nullptr;
  for (const auto& [binary, symbol] : symbols) {
    if (binary != last) text.push_back(short_path(binary->path, situation.evidence) + " wants:");
    last = binary;
    text.push_back("  " + describe(*symbol));
  }
  return text;
}

Binaries binaries_for_machine(const Situation& situation) {
  Binaries found;
  for (const BinaryLinkage* binary : situation.working) {
    if (!binary->uses_torch || is_optional(binary->path, situation.evidence)) continue;
    found.push_back(binary);
    for (const BinaryLinkage* other : situation.working) {
      if (!other->uses_torch && contains(binary->siblings, other->path) &&
          std::ranges::count(found, other) == 0)
        found.push_back(other);
    }
  }
  return found;
}

bool shows_string_abi(const MissingSymbol& symbol, const BinaryTraits& torch) {
  if (symbol.difference == SymbolDifference::string_abi) return true;
  if (symbol.owner != Owner::torch || symbol.difference == SymbolDifference::unlinked) return false;
  if (torch.abi == CxxAbi::old_string) return abi_of(symbol.name) == CxxAbi::new_string;
  return torch.abi == CxxAbi::new_string && abi_of(symbol.name) == CxxAbi::old_string;
}

bool shows_stdlib(const MissingSymbol& symbol, const BinaryTraits& torch) {
  if (symbol.difference == SymbolDifference::stdlib) return true;
  if (symbol.difference == SymbolDifference::unlinked) return false;
  if (torch.abi == CxxAbi::libcxx) {
    const CxxAbi abi = abi_of(symbol.name);
    return symbol.owner == Owner::torch && (abi == CxxAbi::old_string || abi == CxxAbi::new_string);
  }
  return (symbol.owner == Owner::torch || symbol.owner == Owner::runtime) && contains(symbol.name, "St3__1");
}

std::string short_path(const std::string& path, const Evidence& evidence) {
  for (const std::string& root : evidence.roots) {
    if (is_inside(path, root)) return path.substr(root.rfind('/') + 1);
  }
  const std::string& torch = evidence.torch.folder;
  return is_inside(path, torch) ? path.substr(torch.rfind('/') + 1) : path;
}

Strings exemption_lines(const Situation& situation, const Binaries& binaries) {
  Strings text;
  for (const BinaryLinkage* binary : binaries) {
    if (const auto found = situation.exemptions.find(binary); found != situation.exemptions.end())
      text.push_back(fmt::format("{} does not count, since {}", short_path(binary->path, situation.evidence),
                                 found->second->reason));
  }
  return text;
}

std::string torch_name(const Evidence& evidence) {
  return evidence.torch.version.empty() ? "this torch" : "torch " + evidence.torch.version;
}

Strings provenance(const Situation& situation, const BinaryLinkage& binary) {
  const Evidence& evidence = situation.evidence;
  Strings facts;
  if (evidence.build && !evidence.build->torch.empty()) {
    facts.push_back(fmt::format("It was built against torch {}{}", evidence.build->torch,
                                evidence.build->compiler.empty() ? "" : " with " + evidence.build->compiler));
  } else if (binary.stable_abi && !binary.built_for.empty()) {
    // Another binary of the package may need later shims.
    facts.push_back(fmt::format("It uses only the stable ABI, and torch {} has all its shims",
                                suitable_torches(situation.linkage).text()));
  } else if (!binary.built_for.empty()) {
    facts.push_back("It was built for torch " + binary.built_for.text());
  }
  if (!binary.other_torch.empty() && (!evidence.build || evidence.build->torch.empty())) {
    facts.push_back(
        fmt::format("Its search path leads to another torch, at {}; it was probably built against that",
                    binary.other_torch));
  }
  if (!evidence.declared_torch.empty())
    facts.push_back("The package declares torch" + evidence.declared_torch);
  return facts;
}

std::string rebuild_here(const Evidence& evidence) {
  return fmt::format("rebuild it against {} (in its source: {})", torch_name(evidence),
                     Installer().command({.requirements = {"."}, .no_deps = true, .builds_in_place = true}));
}

std::string listed(const Strings& items, std::size_t limit) {
  if (items.size() < 2) return join(items, "");
  const std::size_t shown = std::min(items.size() - 1, limit);
  const std::size_t left = items.size() - shown;
  return fmt::format("{} and {}",
                     join({items.begin(), items.begin() + static_cast<std::ptrdiff_t>(shown)}, ", "),
                     left == 1 ? items.back() : fmt::format("{} more", left));
}

std::string listed(const std::vector<Gpu>& gpus) {
  Strings names;
  for (const Gpu& gpu : gpus) names.push_back(MachineSpec{.gpus = {gpu}}.text());
  return listed(names);
}

Strings lines_with(std::string_view text, std::initializer_list<std::string_view> phrases) {
  Strings found;
  for (const std::string& whole : lines(text)) {
    if (std::ranges::none_of(phrases, [&](std::string_view phrase) { return contains(whole, phrase); }))
      continue;
    const std::string line = trim(whole).substr(0, 600);
    // A message comes again in its traceback, behind the exception's name.
    if (std::ranges::none_of(found, [&](const std::string& old) { return line.ends_with(old); }))
      found.push_back(line);
    if (found.size() == 4) break;
  }
  return found;
}

}  // namespace matrix
