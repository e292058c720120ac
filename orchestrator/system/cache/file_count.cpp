#include "system/cache/file_count.hpp"

#include <dirent.h>

#include <memory>

namespace matrix {
namespace {

constexpr std::string_view record = ".census";

// Reading names alone, without a stat or a path for each, takes a torch's 15,000 files in milliseconds.
std::uint64_t count_files(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  if (!listing) return 0;
  std::uint64_t count = 0;
  while (const dirent* entry = readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    if (name.starts_with('.') || name == "__pycache__") continue;
    ++count;
    if (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) {
      const std::string inner = folder + '/' + entry->d_name;
      if (entry->d_type == DT_DIR || !fs::is_symlink(inner)) count += count_files(inner);
    }
  }
  return count;
}

}  // namespace

FileCount::FileCount(const fs::path& folder) : folder_(folder) { write_file(folder / record, ""); }

bool FileCount::close() const {
  if (!fs::exists(folder_ / record)) return false;
  write_file(folder_ / record, std::to_string(count_files(folder_)));
  return true;
}

bool FileCount::holds(const fs::path& folder) {
  return !fs::exists(folder / record) ||
         count_files(folder) >= std::strtoull(read_file(folder / record).c_str(), nullptr, 10);
}

}  // namespace matrix
