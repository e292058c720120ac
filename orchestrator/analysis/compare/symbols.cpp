#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "abi/libstdcxx.hpp"
#include "abi/missing_symbols.hpp"
#include "abi/shims.hpp"
#include "abi/symbol_names.hpp"
#include "analysis/compare/differences.hpp"
#include "diagnose/wording.hpp"
#include "packages/version.hpp"

namespace matrix {
namespace {

bool any_exports(const Libraries& libraries, const std::string& name) {
  const std::uint64_t key = symbol_key(name);
  return std::ranges::any_of(libraries,
                             [&](const FoundLibrary* one) { return one->object().exports.has(key); });
}

/// Whether a library defines something of this name that is neither inline nor a template. Of all else, an
/// extension compiles a copy of its own.
bool has_definition(const FoundLibrary& library, const std::string& name) {
  const SymbolScopes place = scopes_of(name);
  if (!place.mangled) return library.object().exports.has(symbol_key(name));
  if (place.scopes.empty() || starts_with_any(name, {"_ZGV", "_ZTS"})) return false;
  // The scopes of a constructor end at its class, which says nothing of the constructor's templates.
  const std::string_view last = place.scopes.back();
  const std::string_view rest = std::string_view(name).substr(last.data() + last.size() - name.data());
  return !starts_with_any(rest, {"C1I", "C2I"}) && library.object().owns_scope(last);
}

/// A build for a GPU has some functions for it in its other libraries too.
bool is_for_gpu(const std::string& name) {
  static const Strings words{"cuda",   "cudnn", "nccl", "cupti", "nvtx", "nvshmem", "rocm",
                             "miopen", "3hip",  "xpu",  "xccl",  "gpu",  "thcp"};
  const std::string own = join(identifiers_of(name), " ");
  return contains(own, "HIP") || contains(name, "3hip") ||
         contains_any(lower(own.empty() ? name : own), words);
}

std::pair<std::string, std::string> symbol_detail(const std::string& name) {
  Strings words = identifiers_of(name);
  words.resize(words.size() < 2 ? 0 : std::min<std::size_t>(words.size() - 1, 2));
  return {words.empty() ? "no namespace" : join(words, "::"), readable(name)};
}

/// The symbols that an extension can take from the first build and not from the later one, by their causes.
class LostSymbols {
 public:
  LostSymbols(const JudgedBuild& first, const JudgedBuild& later)
      : first_(first), later_(later), same_sources_(first.build.has_sources_of(later.build)) {
    Libraries all = later.build.cpu_libraries();
    for (const FoundLibrary* library : first.build.cpu_libraries()) collect(*library, all, false);
    const Libraries& gpu = later.build.gpu_libraries();
    all.insert(all.end(), gpu.begin(), gpu.end());
    for (const FoundLibrary* library : first.build.gpu_libraries()) {
      const auto same = std::ranges::find(gpu, library->name, &FoundLibrary::name);
      if (same != gpu.end() && !(*same)->library->unread) collect(*library, all, true);
    }
  }

  GroupedDetails string_abi;
  GroupedDetails stdlib;
  GroupedDetails shims;
  GroupedDetails of_cpu;
  GroupedDetails of_gpu;

 private:
  void collect(const FoundLibrary& library, const Libraries& others, bool in_gpu_library) {
    library.object().exports.scan("", [&](const std::string& name) {
      if (any_exports(others, name) || !has_definition(library, name) ||
          !(is_torch_symbol(name) || may_be_shim(name)) || !seen_.insert(name).second)
        return true;
      if (GroupedDetails* list = list_for(name, library, others, in_gpu_library))
        list->push_back(symbol_detail(name));
      return true;
    });
  }

  /// The list that a lost symbol belongs in; null if no extension can miss the symbol.
  GroupedDetails* list_for(const std::string& name, const FoundLibrary& library, const Libraries& others,
                           bool in_gpu_library) {
    MissingSymbol missing{.name = name, .owner = Owner::torch};
    // The name of a function that only returns a string shows nothing of the old ABI.
    if (first_.traits().abi != later_.traits().abi && abi_of(name) == CxxAbi::unknown)
      missing = trace_symbol(Import(name, "", false), library, {.torch = others});
    if (shows_stdlib(missing, later_.traits())) return &stdlib;
    if (shows_string_abi(missing, later_.traits()) && first_.traits().abi != later_.traits().abi)
      return &string_abi;
    // The same sources have the same overloads, so this is one that a compiler chose to inline.
    if (same_sources_ &&
        std::ranges::any_of(others, [&](const FoundLibrary* one) { return has_definition(*one, name); }))
      return nullptr;
    if (in_gpu_library || is_for_gpu(name)) return &of_gpu;
    return may_be_shim(name) ? &shims : &of_cpu;
  }

  const JudgedBuild& first_;
  const JudgedBuild& later_;
  bool same_sources_;
  std::set<std::string> seen_;
};

/// The symbols of the C++ runtime that `lender` exports, and that neither `other` nor every libstdc++ that
/// loads `other` has. The linker takes such a symbol from torch, and so gives it no version.
GroupedDetails leaked_symbols(const JudgedBuild& lender, const JudgedBuild& other) {
  const std::string oldest = oldest_libstdcxx(other.traits());
  std::set<std::pair<std::string, std::string>> leaked;
  for (const FoundLibrary* library : lender.build.cpu_libraries()) {
    const auto weigh = [&](const std::string& name, const std::string& since) {
      const bool is_of_other_abi =
          abi_of(name) == CxxAbi::new_string && lender.traits().abi == CxxAbi::old_string;
      if (!is_of_other_abi && !any_exports(other.build.cpu_libraries(), name))
        leaked.emplace(since.empty() ? "in no libstdc++" : "in libstdc++ from GLIBCXX_" + since,
                       fmt::format("{} ({})", readable(name), name));
    };
    for (const auto& [name, since] : libstdcxx_symbols()) {
      if ((oldest.empty() || version_less(oldest, since)) && library->object().exports.has(symbol_key(name)))
        weigh(name, since);
    }
    for (const std::string& name : library->object().runtime_exports) {
      // torch has a few overloads for its own types in `std`.
      if (libstdcxx_since(name).empty() && !contains_any(name, {"N5torch", "N3c10", "N2at"})) weigh(name, "");
    }
  }
  return {leaked.begin(), leaked.end()};
}

GroupedDetails new_shims(const TorchBuild& first, const TorchBuild& later) {
  GroupedDetails shims;
  for (const FoundLibrary* library : later.cpu_libraries()) {
    for (const std::string_view prefix : shim_prefixes) {
      for (const std::string& name : library->object().exports.names(prefix)) {
        if (!any_exports(first.cpu_libraries(), name)) shims.emplace_back(std::string(prefix) + '*', name);
      }
    }
  }
  return shims;
}

Strings lost_libraries(const Libraries& first, const Libraries& later) {
  Strings lost;
  for (const FoundLibrary* library : first) {
    if (std::ranges::count(later, library->name, &FoundLibrary::name) == 0) lost.push_back(library->name);
  }
  return lost;
}

}  // namespace

Differences compare_symbols(const JudgedBuild& first, const JudgedBuild& later) {
  Differences found;
  const auto add = [&](CauseId cause, GroupedDetails details, bool affects_cpu, std::string_view noun,
                       const std::string& before, const std::string& after) {
    if (details.empty()) return;
    std::string summary = fmt::format("{} {} {}.", before, counted(details.size(), noun), after);
    found.push_back(grouped_difference(cause, std::move(summary), std::move(details), affects_cpu));
  };
  LostSymbols lost(first, later);
  add(CauseId::cxx_stdlib, std::move(lost.stdlib), true, "symbol",
      "One is compiled against libc++ and the other against libstdc++, which changes", "of torch's");
  add(CauseId::cxx11_abi, std::move(lost.string_abi), true, "symbol",
      fmt::format("It has the other string ABI: _GLIBCXX_USE_CXX11_ABI is {}, not {}, which changes",
                  describe_build(later).string_abi, describe_build(first).string_abi),
      "of torch's");
  add(CauseId::borrowed_symbol, leaked_symbols(first, later), true, "symbol", "It lacks",
      fmt::format("of the C++ runtime that {} leaks. An extension that was built there and borrows one does "
                  "not load here, unless the machine's libstdc++ has it",
                  first.name()));
  add(CauseId::borrowed_symbol, leaked_symbols(later, first), false, "symbol", "It leaks",
      fmt::format(
          "of the C++ runtime that {0} lacks. An extension that is built here and borrows one does not "
          "load on {0}, unless the machine's libstdc++ has it",
          first.name()));
  add(CauseId::torch_version, std::move(lost.shims), true, "shim", "It lacks", "of the stable ABI");
  add(CauseId::torch_version, std::move(lost.of_cpu), true, "symbol", "It lacks", "of " + first.name());
  add(CauseId::torch_version, std::move(lost.of_gpu), false, "symbol", "It lacks",
      fmt::format("that {} has for GPU code", first.name()));
  add(CauseId::torch_version, new_shims(first.build, later.build), false, "shim", "It adds",
      fmt::format("to the stable ABI. An extension that uses one does not load on {}", first.name()));
  for (const auto libraries : {&TorchBuild::cpu_libraries, &TorchBuild::gpu_libraries}) {
    const Strings names = lost_libraries((first.build.*libraries)(), (later.build.*libraries)());
    if (names.empty()) continue;
    // These are the libraries that torch's build tools link every extension with.
    const bool is_linked = std::ranges::any_of(names, [](const std::string& name) {
      return matches_any({"*c10.*", "*torch.*", "*torch_cpu.*", "*torch_python.*"}, name);
    });
    found.push_back({.cause = CauseId::missing_library,
                     .summary = fmt::format("It lacks {}, which an extension of {} may link.", listed(names),
                                            first.name()),
                     .details = names,
                     .affects_cpu = is_linked});
  }
  return found;
}

}  // namespace matrix
