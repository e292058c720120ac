#include "abi/library.hpp"

#include <cctype>
#include <cstring>

#include "mangling/symbol.hpp"

namespace matrix {
namespace {

/// Only torch's own symbols tell reliably: a library may hold code of either ABI from static archives.
CxxAbi abi_of(const SharedObject& object) {
  CxxAbi abi = CxxAbi::unknown;
  const auto undecided = [&](const std::string& name) {
    abi = matrix::abi_of(name);
    return abi == CxxAbi::unknown;
  };
  for (const Import& import : object.imports) {
    if (in_torch_namespace(import.name) && !undecided(import.name)) return abi;
  }
  for (const std::string_view prefix : {"_ZN3c10", "_ZNK3c10", "_ZN2at", "_ZN5torch", "_ZNK5torch"}) {
    object.exports.scan(prefix, undecided);
    if (abi != CxxAbi::unknown) return abi;
  }
  for (const Import& import : object.imports) {
    if (!undecided(import.name)) return abi;
  }
  return abi;
}

}  // namespace

Library::Library(SharedObject file) : Library(std::move(file), CxxAbi::unknown) {
  traits.abi = abi_of(object);
}

Library::Library(SharedObject file, CxxAbi abi) : object(std::move(file)) {
  traits = {.abi = abi,
            .pybind11 = object.pybind11,
            .machine = object.machine,
            .executable_stack = object.executable_stack,
            .static_tls = object.static_tls,
            .device_code = object.device_code,
            .compiler = object.compiler};
  for (const VersionNeed& need : object.version_needs) {
    keep_newest(traits.glibc, version_in("GLIBC_", need.version));
    keep_newest(traits.glibcxx, version_in("GLIBCXX_", need.version));
    keep_newest(traits.cxxabi, version_in("CXXABI_", need.version));
  }
  for (const std::string& name : object.needed) {
    // cudart64_12.dll, and before that with the minor version, as in cudart64_110.dll.
    if (matches("cudart64_[1-9][0-9]*", name)) traits.cuda = name.substr(9, name[9] == '1' ? 2 : 1);
    const std::size_t suffix = name.find(".so.");
    if (!name.starts_with("libcudart") || suffix == std::string::npos) continue;
    traits.cuda = name.substr(suffix + 4, name.find('.', suffix + 4) - suffix - 4);
  }
}

std::string version_in(std::string_view family, std::string_view version) {
  if (!version.starts_with(family) || version.size() == family.size()) return {};
  version.remove_prefix(family.size());
  return std::isdigit(static_cast<unsigned char>(version.front())) != 0 ? std::string(version)
                                                                        : std::string();
}

void keep_newest(std::string& newest, const std::string& version) {
  if (strverscmp(newest.c_str(), version.c_str()) < 0) newest = version;
}

}  // namespace matrix
