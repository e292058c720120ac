#include "system/files/own_path.hpp"

#include <fmt/format.h>

namespace matrix {

bool is_vacant(const fs::path& path) {
  std::error_code ignored;
  return !fs::exists(fs::symlink_status(path, ignored));
}

std::string opening_of(const fs::path& file, std::size_t size) {
  try {
    return fs::is_regular_file(fs::symlink_status(file)) ? read_file(file, size) : "";
  } catch (const fs::filesystem_error&) {
    return {};
  }
}

fs::path first_usable(const fs::path& wanted, const std::function<bool(const fs::path&)>& is_usable) {
  fs::path path = wanted;
  for (int number = 2; !is_usable(path); ++number)
    path.replace_filename(
        fmt::format("{}-{}{}", wanted.stem().string(), number, wanted.extension().string()));
  return path;
}

}  // namespace matrix
