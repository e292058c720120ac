#include "abi/package_libraries.hpp"

#include <set>

#include "mangling/symbol.hpp"

namespace matrix {
namespace {

// Searching up to this many libraries one by one is quicker than indexing their exports.
constexpr std::size_t few = 16;

/// The part of a name that a symbol shares with its overloads, and with its counterpart of C or C++ linkage.
std::string stem_of(std::string_view name, const SymbolScopes& place) {
  if (!place.scopes.empty()) return std::string(place.scopes.back());
  name = name.substr(0, name.find('@'));
  return std::to_string(name.size()).append(name);
}

}  // namespace

void PackageLibraries::add(const FoundLibrary* library) {
  all_.push_back(library);
  members_.insert(library);
}

void PackageLibraries::index() {
  indexed_ = true;
  for (std::size_t number = 0; number < all_.size(); ++number) {
    const SharedObject& object = all_[number]->object();
    object.exports.scan("", [&](const std::string& name) {
      const SymbolScopes place = scopes_of(name);
      std::vector<std::size_t>& exporters = exporters_[stem_of(name, place)];
      if (exporters.empty() || exporters.back() != number) exporters.push_back(number);
      for (const auto* scopes : {&place.scopes, &place.words}) {
        for (const std::string_view scope : *scopes) {
          if (object.owns_scope(scope)) scope_owners_.try_emplace(std::string(scope), number);
        }
      }
      return true;
    });
  }
}

Libraries PackageLibraries::about(const std::string& symbol) {
  if (all_.size() <= few) return all_;
  if (!indexed_) index();
  const SymbolScopes place = scopes_of(symbol);
  std::set<std::size_t> numbers;
  if (const auto found = exporters_.find(stem_of(symbol, place)); found != exporters_.end())
    numbers.insert(found->second.begin(), found->second.end());
  for (const auto* scopes : {&place.scopes, &place.words}) {
    for (const std::string_view scope : *scopes) {
      if (const auto home = scope_owners_.find(std::string(scope)); home != scope_owners_.end())
        numbers.insert(home->second);
    }
  }
  Libraries libraries;
  for (const std::size_t number : numbers) libraries.push_back(all_[number]);
  return libraries;
}

}  // namespace matrix
