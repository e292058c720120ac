#include "system/binary/shared_object.hpp"

#include "mangling/symbol.hpp"

namespace matrix {
namespace {

constexpr int symbols_to_claim_a_word = 8;

std::uint64_t owner_key(std::string_view scope) { return symbol_key(scope) * 3; }
std::uint64_t mention_key(std::string_view scope) { return symbol_key(scope) * 5; }

}  // namespace

void ScopeKeys::add(std::string_view name, bool strong) {
  const SymbolScopes place = scopes_of(name);
  if (!place.scopes.empty()) keys_.push_back(mention_key(place.scopes.front()));
  if (!strong) return;
  for (const std::string_view scope : place.scopes) keys_.push_back(owner_key(scope));
  for (const std::string_view word : place.words) {
    if (++words_[word] == symbols_to_claim_a_word) keys_.push_back(owner_key(word));
  }
}

Import::Import(std::string symbol, std::string symbol_version, bool is_lazy)
    : ImportKeys{symbol_key(symbol), symbol_key(symbol + '@' + symbol_version)},
      name(std::move(symbol)),
      version(std::move(symbol_version)),
      lazy(is_lazy) {}

bool SharedObject::owns_scope(std::string_view scope) const { return exports.has(owner_key(scope)); }
bool SharedObject::mentions(std::string_view scope) const { return exports.has(mention_key(scope)); }

void pack(const SharedObject& file, Packer& packer) {
  for (const std::string* text : {&file.machine, &file.soname, &file.pybind11}) packer.text(*text);
  for (const Strings* list : {&file.needed, &file.rpath, &file.runpath, &file.versions}) packer.list(*list);
  for (const auto* set :
       {&file.fingerprint.landmarks, &file.fingerprint.key_names, &file.fingerprint.namespaces})
    packer.list({set->begin(), set->end()});
  packer.number(file.fingerprint.key_numbers.size());
  for (const unsigned key : file.fingerprint.key_numbers) packer.number(key);
  // A torch record's digests are of these bytes, so a library without offsets must give the same as ever.
  packer.number((2 * file.fingerprint.flag_offsets.size()) + (file.executable_stack ? 1 : 0));
  for (const unsigned offset : file.fingerprint.flag_offsets) packer.number(offset);
  packer.number(file.version_needs.size());
  for (const VersionNeed& need : file.version_needs) {
    packer.text(need.library);
    packer.text(need.version);
  }
  packer.number(file.imports.size());
  for (const Import& import : file.imports) {
    packer.text(import.name);
    packer.text(import.version);
    packer.number(import.lazy ? 1 : 0);
  }
  packer.number(file.static_tls);
  packer.text(file.device_code.ptx_isa);
  packer.number(file.device_code.bundles.size());
  for (const CodeBundle& bundle : file.device_code.bundles) {
    packer.list(bundle.targets);
    packer.number(bundle.count);
  }
  packer.text(file.exports.bytes());
}

SharedObject unpack_object(Unpacker& unpacker, const std::shared_ptr<const void>& owner) {
  SharedObject file;
  for (std::string* text : {&file.machine, &file.soname, &file.pybind11}) *text = unpacker.text();
  for (Strings* list : {&file.needed, &file.rpath, &file.runpath, &file.versions}) *list = unpacker.list();
  for (auto* set : {&file.fingerprint.landmarks, &file.fingerprint.key_names, &file.fingerprint.namespaces}) {
    for (std::string& item : unpacker.list()) set->insert(std::move(item));
  }
  for (std::uint64_t left = unpacker.number(); left > 0; --left)
    file.fingerprint.key_numbers.insert(static_cast<unsigned>(unpacker.number()));
  const std::uint64_t offsets_and_stack = unpacker.number();
  file.executable_stack = offsets_and_stack % 2 != 0;
  for (std::uint64_t left = offsets_and_stack / 2; left > 0; --left)
    file.fingerprint.flag_offsets.insert(static_cast<unsigned>(unpacker.number()));
  for (std::uint64_t left = unpacker.number(); left > 0; --left) {
    file.version_needs.push_back({std::string(unpacker.text()), std::string(unpacker.text())});
  }
  for (std::uint64_t left = unpacker.number(); left > 0; --left) {
    const std::string_view name = unpacker.text();
    const std::string_view version = unpacker.text();
    file.imports.emplace_back(std::string(name), std::string(version), unpacker.number() != 0);
  }
  file.static_tls = unpacker.number();
  file.device_code.ptx_isa = unpacker.text();
  for (std::uint64_t left = unpacker.number(); left > 0; --left)
    file.device_code.bundles.push_back({unpacker.list(), unpacker.number()});
  file.exports = SymbolSet(unpacker.text(), owner);
  return file;
}

}  // namespace matrix
