#include "abi/missing_symbols.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "abi/library_names.hpp"
#include "abi/shims.hpp"
#include "abi/torch_use.hpp"
#include "mangling/symbol.hpp"

namespace matrix {
namespace {

// A class template can have thousands of exported members, which all share one prefix.
constexpr int candidate_limit = 2000;

struct Place {
  Owner owner = Owner::own;
  const FoundLibrary* library = nullptr;
};

/// Lists the visible libraries with their owners. An earlier library wins a tie.
std::vector<Place> places_of(const VisibleLibraries& visible) {
  std::vector<Place> places;
  for (const FoundLibrary* library : visible.torch) places.push_back({Owner::torch, library});
  for (const FoundLibrary* library : visible.own) places.push_back({Owner::own, library});
  for (const FoundLibrary* library : visible.others) places.push_back({Owner::other, library});
  return places;
}

/// The library that owns the symbol's longest enclosing scope; empty if none does.
std::optional<Place> find_scope_owner(const SymbolScopes& symbol, const std::vector<Place>& places) {
  for (const auto* scopes : {&symbol.scopes, &symbol.words}) {
    for (const std::string& scope : Strings(scopes->rbegin(), scopes->rend())) {
      for (const Place& place : places) {
        // The C library claims words as common as "get_", and its own symbols come with a version.
        if (place.library->object().owns_scope(scope) && !is_system_library(place.library->name))
          return place;
      }
    }
  }
  if (symbol.scopes.size() < 2) return std::nullopt;
  // torch specializes templates in namespaces where it defines nothing else, as in pybind11's.
  for (const Place& place : places) {
    if (place.owner == Owner::torch && place.library->object().mentions(symbol.scopes.front())) return place;
  }
  return std::nullopt;
}

/// A demangled function's name without its parameters.
std::string_view before_parameters(std::string_view text) {
  int depth = 0;
  for (std::size_t at = text.rfind(')') + 1; at-- > 0;) {
    depth += text[at] == ')' ? 1 : text[at] == '(' ? -1 : 0;
    if (depth == 0) return text.substr(0, at);
  }
  return text;
}

/// How much two texts share at their two ends.
std::size_t likeness(std::string_view left, std::string_view right) {
  const auto front = std::ranges::mismatch(left, right).in1 - left.begin();
  const auto back =
      std::mismatch(left.rbegin(), left.rend(), right.rbegin(), right.rend()).first - left.rbegin();
  return static_cast<std::size_t>(front + back);
}

/// An export's name without its version. MSVC's names hold '@' themselves, and always end in a DLL's name.
std::string without_version(const std::string& name) {
  return name.substr(0, name.starts_with('?') ? name.rfind('@') : name.find('@'));
}

void set_similar_symbol(MissingSymbol& missing, const Place& place, SymbolDifference difference,
                        std::string similar_symbol) {
  missing.owner = place.owner;
  missing.library = place.library->name;
  missing.difference = difference;
  missing.similar_symbol = std::move(similar_symbol);
}

/// Looks for the same function with another ABI in any library, or else for the owner's most similar
/// overload.
void find_overload(MissingSymbol& missing, const SymbolScopes& symbol, const std::vector<Place>& places) {
  const Strings prefixes = overload_prefixes(missing.name);
  if (prefixes.empty()) return;
  const std::string wanted = without_abi(demangle(missing.name));
  const Owner owner = missing.owner;
  std::size_t best = 0;
  bool exact = false;
  for (const Place& place : places) {
    if (!place.library->object().mentions(symbol.scopes.front())) continue;
    for (const std::string& prefix : prefixes) {
      int left = candidate_limit;
      place.library->object().exports.scan(prefix, [&](const std::string& exported) {
        const std::string name = without_version(exported);
        const std::string candidate = without_abi(demangle(name));
        exact = candidate == wanted && abi_of(name) != abi_of(missing.name);
        if (exact) {
          const bool libcxx = abi_of(name) == CxxAbi::libcxx || abi_of(missing.name) == CxxAbi::libcxx;
          set_similar_symbol(missing, place, libcxx ? SymbolDifference::stdlib : SymbolDifference::string_abi,
                             name);
        } else if (place.owner == owner && candidate != wanted &&
                   before_parameters(candidate) == before_parameters(wanted) &&
                   likeness(candidate, wanted) > best) {
          best = likeness(candidate, wanted);
          set_similar_symbol(missing, place, SymbolDifference::parameters, name);
        }
        return !exact && --left > 0;
      });
      if (exact) return;
    }
  }
}

/// Looks for the same name with C linkage in place of C++ linkage, or the reverse.
void find_other_linkage(MissingSymbol& missing, const SymbolScopes& symbol, const Libraries& own) {
  const std::string plain(before_parameters(demangle(missing.name)));
  for (const FoundLibrary* library : own) {
    const auto take = [&](const std::string& name) {
      set_similar_symbol(missing, {Owner::own, library}, SymbolDifference::linkage, without_version(name));
      return false;
    };
    if (!symbol.mangled) {
      library->object().exports.scan("_Z" + std::to_string(plain.size()) + plain, take);
    } else if (library->object().exports.has(symbol_key(plain))) {
      take(plain);
    }
  }
}

/// Windows looks for a name in one DLL, so that DLL owns the symbol, and only there can a similar symbol be.
void trace_to_dll(MissingSymbol& missing, const VisibleLibraries& visible) {
  const std::string& dll = missing.version;
  missing.library = dll;
  missing.owner = is_torch_library(dll)           ? Owner::torch
                  : is_system_library(dll)        ? Owner::system
                  : is_library_of_python(dll, "") ? Owner::python
                                                  : Owner::other;
  const std::vector<Place> places = places_of(visible);
  const auto home = std::ranges::find(places, dll, [](const Place& place) { return place.library->name; });
  if (home == places.end()) return;
  if (missing.owner == Owner::other) missing.owner = home->owner;
  const std::string wanted = readable(missing.name);
  std::size_t best = 0;
  int left = candidate_limit;
  for (const std::string& prefix : overload_prefixes(missing.name)) {
    home->library->object().exports.scan(prefix, [&](const std::string& exported) {
      const std::string name = without_version(exported);
      if (const std::size_t score = likeness(readable(name), wanted); score > best) {
        best = score;
        set_similar_symbol(missing, {missing.owner, home->library}, SymbolDifference::parameters, name);
      }
      return --left > 0;
    });
  }
}

}  // namespace

MissingSymbol trace_symbol(const Import& import, const FoundLibrary& user, const VisibleLibraries& visible) {
  MissingSymbol missing{.name = import.name, .version = import.version, .lazy = import.lazy};
  if (is_python_symbol(import.name)) {
    missing.owner = Owner::python;
    return missing;
  }
  if (user.object().machine.starts_with("Windows")) {
    trace_to_dll(missing, visible);
    return missing;
  }
  const auto need = std::ranges::find(user.object().version_needs, import.version, &VersionNeed::version);
  if (need != user.object().version_needs.end()) {
    missing.library = need->library;
    missing.owner = is_system_library(need->library)  ? Owner::system
                    : is_torch_library(need->library) ? Owner::torch
                                                      : Owner::other;
    return missing;
  }
  const SymbolScopes symbol = scopes_of(import.name);
  if (symbol.standard) {
    missing.owner = Owner::runtime;
    return missing;
  }
  const std::vector<Place> places = places_of(visible);
  for (const Place& place : places) {
    // The row's binaries export their own copies of torch's inline functions.
    if (!place.library->object().defines(import) ||
        (place.owner == Owner::own && in_torch_namespace(import.name)))
      continue;
    set_similar_symbol(missing, place, SymbolDifference::unlinked, {});
    return missing;
  }
  std::optional<Place> home = find_scope_owner(symbol, places);
  bool shim = is_shim(import.name);
  if (may_be_shim(import.name)) {
    // torch and an extension may both have many names that begin with "torch_".
    find_other_linkage(missing, symbol, visible.own);
    if (missing.difference == SymbolDifference::linkage) return missing;
    shim = shim || ((!home || home->owner == Owner::torch) && is_shim(import.name, &user.object()));
    if (home && shim != (home->owner == Owner::torch)) home.reset();
  }
  if (home) {
    missing.owner = home->owner;
    missing.library = home->library->name;
  } else if (shim || is_torch_symbol(import.name)) {
    // An older torch may export no shim, and nothing of pybind11's, to claim the prefix with.
    missing.owner = Owner::torch;
  }
  find_overload(missing, symbol, places);
  if (missing.owner == Owner::own && missing.difference == SymbolDifference::none_similar) {
    find_other_linkage(missing, symbol, visible.own);
  }
  return missing;
}

}  // namespace matrix
