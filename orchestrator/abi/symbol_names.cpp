#include "abi/symbol_names.hpp"

#include "mangling/msvc_name.hpp"
#include "mangling/symbol.hpp"

namespace matrix {

Strings identifiers_of(const std::string& symbol) {
  Strings words;
  if (is_msvc_name(symbol)) {
    MsvcName name = msvc_name_of(symbol).value_or(MsvcName());
    if (name.special) name.parts.pop_back();
    for (const MsvcName::Part& part : name.parts) {
      words.push_back(part.text.substr(0, part.text.find('<')));
      if (words.back() != part.text) break;
    }
    return words;
  }
  std::size_t known = 0;
  for (const std::string_view scope : scopes_of(symbol).scopes) {
    words.emplace_back(scope.substr(scope.find_first_not_of("0123456789", known)));
    known = scope.size();
  }
  return words;
}

}  // namespace matrix
