#include "mangling/symbol.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "mangling/msvc_name.hpp"

namespace matrix {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_upper(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_lower(char letter) { return letter >= 'a' && letter <= 'z'; }

/// A mangled name, cut where its qualified name begins.
struct Opening {
  std::string_view special;  ///< "TV" for a vtable, and so on.
  bool nested = false;
  std::string_view rest;
};

Opening opening_of(std::string_view name) {
  std::size_t at = 2;
  if (name.substr(at).starts_with("Th")) {
    at = name.find('_', at) == std::string_view::npos ? name.size() : name.find('_', at) + 1;
  } else if (name.substr(at).starts_with('T') || name.substr(at).starts_with("GV")) {
    at = std::min(at + 2, name.size());
  }
  Opening opening{.special = name.substr(2, at - 2), .rest = name.substr(at)};
  if (opening.rest.starts_with('N')) {
    opening.nested = true;
    opening.rest.remove_prefix(std::min(opening.rest.find_first_not_of("VKRO", 1), opening.rest.size()));
  }
  return opening;
}

/// Where the counted identifier at `at` ends; `at` itself if there is none.
std::size_t identifier_end(std::string_view text, std::size_t at) {
  std::size_t length = 0;
  std::size_t end = at;
  while (end < text.size() && is_digit(text[end]) && length < text.size()) {
    length = length * 10 + static_cast<std::size_t>(text[end++] - '0');
  }
  return length > 0 && length <= text.size() - end ? end + length : at;
}

std::vector<std::string_view> leading_words(std::string_view name) {
  std::vector<std::string_view> words;
  const std::size_t first = std::min(name.find_first_not_of('_'), name.size());
  for (std::size_t at = first + 1; at + 1 < name.size() && words.size() < 2; ++at) {
    const bool after_underscore = name[at - 1] == '_' && name[at] != '_';
    if (after_underscore || (is_upper(name[at]) && is_lower(name[at + 1])))
      words.push_back(name.substr(0, at));
  }
  return words;
}

/// Turns `basic_string<char, ...>` into `string`, and the streams likewise.
std::string shorten(std::string text) {
  if (!contains(text, "char_traits<char>")) return text;
  for (const std::string_view arguments :
       {"<char, std::char_traits<char>, std::allocator<char> >", "<char, std::char_traits<char> >",
        "<char, std::__1::char_traits<char>, std::__1::allocator<char> >",
        "<char, std::__1::char_traits<char> >"}) {
    for (std::size_t end = 0; (end = text.find(arguments, end)) != std::string::npos; ++end) {
      constexpr std::string_view basic = "basic_";
      const std::size_t at = text.rfind(basic, end);
      if (at == std::string::npos || text.find_first_of(" <:", at) != end) continue;
      text.erase(end, arguments.size()).erase(at, basic.size());
      end = at;
    }
  }
  return text;
}

SymbolScopes scopes_of_msvc(std::string_view symbol) {
  SymbolScopes place{.mangled = true};
  const std::optional<MsvcName> name = msvc_name_of(symbol);
  if (!name) return place;
  for (const MsvcName::Part& part : name->parts) place.scopes.push_back(part.scope);
  if (name->special) place.scopes.pop_back();
  if (name->parts.size() > 1) {
    place.standard = name->parts[0].text == "std";
  } else if (name->special) {
    place.standard = starts_with_any(name->parts[0].text, {"operator new", "operator delete"});
  } else {
    place.words = leading_words(place.scopes[0].substr(0, place.scopes[0].find('@')));
  }
  return place;
}

}  // namespace

SymbolScopes scopes_of(std::string_view name) {
  if (is_msvc_name(name)) return scopes_of_msvc(name);
  if (!name.starts_with("_Z")) {
    return {.standard = starts_with_any(name, {"__cxa_", "__gxx_"}), .words = leading_words(name)};
  }
  const auto [special, nested, rest] = opening_of(name);
  SymbolScopes place{.mangled = true};
  place.standard = starts_with_any(rest, {"S", "9__gnu_cxx", "10__cxxabiv1"}) ||
                   (!nested && starts_with_any(rest, {"nw", "na", "dl", "da"}));
  for (std::size_t at = 0, end = 0; (end = identifier_end(rest, at)) != at; at = end) {
    place.scopes.push_back(rest.substr(0, end));
    if (nested) continue;
    place.words = leading_words(place.scopes[0].substr(std::min(rest.find_first_not_of("0123456789"), end)));
    break;
  }
  return place;
}

bool in_torch_namespace(std::string_view name) {
  if (is_msvc_name(name)) {
    const std::optional<MsvcName> parsed = msvc_name_of(name);
    return parsed && parsed->parts.size() > 1 &&
           contains(Strings{"c10", "at", "torch", "caffe2"}, parsed->parts[0].text);
  }
  if (!name.starts_with("_Z")) return false;
  const Opening opening = opening_of(name);
  return opening.nested && starts_with_any(opening.rest, {"3c10", "2at", "5torch", "6caffe2"});
}

bool is_torch_caster(std::string_view name) {
  return starts_with_any(demangle(std::string(name)),
                         {"pybind11::detail::type_caster<at::", "pybind11::detail::type_caster<c10::"});
}

bool is_python_symbol(std::string_view name) {
  if (name.starts_with('_')) name.remove_prefix(1);
  return name.size() > 2 && name.starts_with("Py") && (is_upper(name[2]) || name[2] == '_');
}

Strings overload_prefixes(std::string_view name) {
  if (is_msvc_name(name)) {
    const std::optional<MsvcName> parsed = msvc_name_of(name);
    return parsed ? Strings{std::string(parsed->prefix)} : Strings();
  }
  const SymbolScopes place = scopes_of(name);
  if (place.scopes.empty()) return {};
  const auto [special, nested, rest] = opening_of(name);
  std::string stem(place.scopes.back());
  if (!nested) return {fmt::format("_Z{}{}", special, stem)};
  // A constructor or an operator has no identifier, and without its code every member would be a candidate.
  const std::string_view next = rest.substr(stem.size(), 2);
  if (starts_with_any(next, {"C", "D"}) || (!next.empty() && is_lower(next[0]))) stem += next;
  return {fmt::format("_Z{}N{}", special, stem), fmt::format("_Z{}NK{}", special, stem)};
}

std::string demangle(const std::string& name) {
  if (is_msvc_name(name)) return msvc_declaration_of(name).value_or(MsvcDeclaration{name}).text;
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : name;
}

std::string without_abi(std::string demangled) {
  demangled = shorten(std::move(demangled));
  for (const std::string_view mark : {"[abi:cxx11]", "__cxx11::", "__1::"}) {
    demangled = replace_all(std::move(demangled), mark, "");
  }
  return replace_all(std::move(demangled), " >", ">");
}

std::string readable(const std::string& name) {
  std::string text = demangle(name);
  // MSVC's names hold the type of the result too, and that may be all in which two of them differ.
  if (const auto declaration = is_msvc_name(name) ? msvc_declaration_of(name) : std::nullopt) {
    if (!declaration->type.empty() && declaration->type != "void") text += " -> " + declaration->type;
  }
  return replace_all(shorten(std::move(text)), " >", ">");
}

CxxAbi abi_of(const std::string& name) {
  if (!name.starts_with("_Z")) return CxxAbi::unknown;
  if (contains(name, "St3__1")) return CxxAbi::libcxx;
  if (contains(name, "St7__cxx11") || contains(name, "B5cxx11")) return CxxAbi::new_string;
  // "Ss" may also be two letters of an identifier.
  if (contains(name, "Ss") && contains(readable(name), "std::string")) return CxxAbi::old_string;
  return CxxAbi::unknown;
}

}  // namespace matrix
