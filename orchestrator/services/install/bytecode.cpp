#include "services/install/bytecode.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <bit>
#include <system_error>

namespace matrix {
namespace {

/// a/b.py, of a/__pycache__/b.cpython-312.pyc
fs::path source_of(const fs::path& bytecode) {
  const std::string name = bytecode.filename();
  return bytecode.parent_path().parent_path() / (name.substr(0, name.find('.')) + ".py");
}

/// What follows the magic number in the bytecode of this source (PEP 552): no flags, its time and its size.
constexpr std::size_t stamp_offset = 4;
std::string stamp_of(const fs::path& source) {
  struct stat status{};
  stat(source.c_str(), &status);
  const auto bytes = std::bit_cast<std::array<char, 12>>(std::array<std::uint32_t, 3>{
      0, static_cast<std::uint32_t>(status.st_mtime), static_cast<std::uint32_t>(status.st_size)});
  return {bytes.begin(), bytes.end()};
}

void inherit_file(const fs::path& earlier, const fs::path& site, const fs::path& name) {
  // Import hooks that rewrite code add a tag of their own to the name.
  if (!matches("*/__pycache__/*.pyc", name) || matches_any({"*.*.*.*", "*-*-*"}, name.filename())) return;
  const fs::path source = source_of(name);
  if (fs::exists(site / name) || !fs::exists(site / source) ||
      read_file(site / source) != read_file(earlier / source))
    return;
  std::string code = read_file(earlier / name);
  const std::string stamp = stamp_of(earlier / source);
  if (code.find(stamp, stamp_offset) == stamp_offset)
    write_file(site / name, code.replace(stamp_offset, stamp.size(), stamp_of(site / source)));
}

}  // namespace

void keep_bytecode(const fs::path& changes, const fs::path& prefix) {
  const Strings files = list_files(changes);
  const auto is_bytecode = [&](const fs::path& file) {
    return matches("*/__pycache__/*.pyc", file) && !fs::exists(prefix / file) &&
           fs::exists(prefix / source_of(file));
  };
  if (!std::ranges::all_of(files, is_bytecode)) return;
  std::error_code ignored;
  for (const std::string& file : files) {
    fs::create_directory((prefix / file).parent_path(), ignored);
    fs::rename(changes / file, prefix / file, ignored);
  }
}

void inherit_bytecode(const fs::path& earlier, const fs::path& site, const fs::path& column) {
  try {
    for (const auto& package : fs::directory_iterator(earlier)) {
      const fs::path top = package.path().filename();
      if (!package.is_directory() || fs::exists(column / top)) continue;
      for (const std::string& file : list_files(package)) inherit_file(earlier, site, top / file);
    }
  } catch (const std::system_error&) {
    return;  // The earlier one has been pruned. Python compiles the rest.
  }
}

}  // namespace matrix
