// Prints what the readers see in a library, a line of tab-separated fields for each fact.

#include <fmt/format.h>

#include "mangling/symbol.hpp"
#include "system/binary/formats.hpp"

int main(int count, char** arguments) {
  using namespace matrix;
  if (count != 2) return 2;
  const SharedObject file = read_shared_object(arguments[1]);
  fmt::print("machine\t{}\nisa\t{}\npybind11\t{}\n", file.machine, file.device_code.ptx_isa, file.pybind11);
  for (const CodeBundle& bundle : file.device_code.bundles)
    fmt::print("bundle\t{}\t{}\n", join(bundle.targets, " "), bundle.count);
  for (const std::string& landmark : file.fingerprint.landmarks) fmt::print("landmark\t{}\n", landmark);
  if (!file.machine.starts_with("Windows")) return 0;
  for (const Import& import : file.imports) fmt::print("import\t{}\t{}\n", import.version, import.name);
  for (std::string name : file.exports.names()) {
    name.erase(name.rfind('@'));
    fmt::print("export\t{}\t{}\n", name, demangle(name));
  }
}
