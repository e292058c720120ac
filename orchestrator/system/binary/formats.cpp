#include "system/binary/formats.hpp"

#include "system/binary/elf.hpp"
#include "system/binary/pe.hpp"

namespace matrix {
namespace {

/// The file's first four bytes. Empty if the file cannot be read; the format's reader then reports the error.
std::string first_bytes(const fs::path& path) {
  try {
    return fs::is_regular_file(path) ? read_file(path, 4) : "";
  } catch (const fs::filesystem_error&) {
    return "";
  }
}

}  // namespace

SharedObject read_shared_object(const fs::path& path, ReadDepth depth, const std::string& name) {
  const std::string magic = first_bytes(path);
  if (starts_with_any(magic,
                      {"\xCF\xFA\xED\xFE", "\xCE\xFA\xED\xFE", "\xCA\xFE\xBA\xBE", "\xCA\xFE\xBA\xBF"}))
    return {.machine = "macOS"};
  // A file of no known format is refused by the reader that its name calls for.
  const bool for_windows =
      magic.starts_with("MZ") || (magic != "\177ELF" && is_windows_name(name.empty() ? path.string() : name));
  return for_windows ? read_pe(path, depth, name) : read_elf(path, depth, name);
}

bool is_windows_name(std::string_view name) {
  const std::string suffix = lower(std::string(name.substr(name.size() < 4 ? 0 : name.size() - 4)));
  return suffix == ".dll" || suffix == ".pyd";
}

}  // namespace matrix
