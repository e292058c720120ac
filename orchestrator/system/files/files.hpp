#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "text/text.hpp"

namespace matrix {

namespace fs = std::filesystem;

/// An open file descriptor, closed with its owner.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  /// open(2) with O_CLOEXEC. Throws fs::filesystem_error.
  Descriptor(const fs::path& path, int flags);
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  int get() const { return number_; }
  /// Writes all of `bytes`, or throws std::system_error.
  void write(std::string_view bytes) const;

 private:
  int number_ = -1;
};

/// The file's bytes, or its first `limit`. Throws fs::filesystem_error.
std::string read_file(const fs::path& path, std::size_t limit = std::string::npos);
/// Replaces the file in one step, making its folder if need be: readers see the old bytes or the new.
void write_file(const fs::path& path, std::string_view bytes);
/// Every file and link under `folder`, relative to it, sorted.
Strings list_files(const fs::path& folder);
/// Whether the file starts as ELF files do.
bool is_elf(const fs::path& path);
/// The first executable called `name` in the folders of `search_path`; empty if there is none.
fs::path find_program(const std::string& name, const std::string& search_path);

/// A new folder inside `parent`, removed with all that it holds when its owner goes.
class ScratchFolder {
 public:
  explicit ScratchFolder(const fs::path& parent = fs::temp_directory_path());
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

 private:
  fs::path path_;
};

}  // namespace matrix
