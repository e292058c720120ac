// Any bytes are a Windows library that defines what it lists, or a BadBinary; and any name has a short text.

#include "system/binary/pe.hpp"

#include "input.hpp"
#include "mangling/symbol.hpp"

namespace {

void read_name(const std::string& name) {
  using namespace matrix;
  if (!name.starts_with('?')) return;
  require(readable(name).size() <= 1000 * name.size());
  for (const std::string_view scope : scopes_of(name).scopes) require(contains(name, scope));
  for (const std::string& prefix : overload_prefixes(name)) require(name.starts_with(prefix));
  in_torch_namespace(name);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace matrix;
  read_name(std::string(as_text(data, size)));
  const MemoryFile input(as_text(data, size));
  SharedObject file;
  try {
    file = read_pe(input.path(), ReadDepth::whole, "A.dll");
  } catch (const BadBinary&) {
    return 0;
  }
  for (const Import& import : file.imports) {
    require(contains(file.needed, import.version));
    read_name(import.name);
  }
  for (const std::string& name : file.exports.names())
    require(file.defines(Import(name.substr(0, name.rfind('@')), "a.dll", false)));
  return 0;
}
