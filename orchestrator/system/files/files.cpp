#include "system/files/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <random>
#include <utility>

namespace matrix {
namespace {

[[noreturn]] void fail(const char* action, const fs::path& path) {
  throw fs::filesystem_error(action, path, std::error_code(errno, std::generic_category()));
}

}  // namespace

Descriptor::Descriptor(const fs::path& path, int flags)
    : number_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (number_ < 0) fail("cannot open", path);
}

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

void Descriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(number_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw std::system_error(errno, std::generic_category(), "cannot write");
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

std::string read_file(const fs::path& path, std::size_t limit) {
  const Descriptor file(path, O_RDONLY);
  std::string bytes;
  std::array<char, 65536> buffer;
  while (bytes.size() < limit) {
    const ssize_t count = read(file.get(), buffer.data(), std::min(buffer.size(), limit - bytes.size()));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail("cannot read", path);
    if (count > 0) bytes.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

void write_file(const fs::path& path, std::string_view bytes) {
  if (path.has_parent_path()) fs::create_directories(path.parent_path());
  // Not a process id: those repeat between containers that share a cache.
  thread_local const unsigned writer = std::random_device()();
  const fs::path draft = fmt::format("{}.{}.part", path.string(), writer);
  try {
    Descriptor(draft, O_WRONLY | O_CREAT | O_TRUNC).write(bytes);
    fs::rename(draft, path);
  } catch (const std::system_error& failure) {
    unlink(draft.c_str());
    throw fs::filesystem_error("cannot write", path, failure.code());
  }
}

Strings list_files(const fs::path& folder) {
  Strings names;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_symlink() || !entry.is_directory()) names.push_back(entry.path().lexically_relative(folder));
  }
  std::ranges::sort(names);
  return names;
}

bool is_elf(const fs::path& path) { return fs::is_regular_file(path) && read_file(path, 4) == "\177ELF"; }

fs::path find_program(const std::string& name, const std::string& search_path) {
  const auto runs = [](const fs::path& path) {
    return access(path.c_str(), X_OK) == 0 && !fs::is_directory(path);
  };
  if (contains(name, "/")) return runs(name) ? fs::path(name) : fs::path();
  for (const std::string& folder : split(search_path, ':')) {
    if (!folder.empty() && runs(fs::path(folder) / name)) return fs::absolute(fs::path(folder) / name);
  }
  return {};
}

ScratchFolder::ScratchFolder(const fs::path& parent) {
  fs::create_directories(parent);
  std::string name = parent / "matrix-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail("cannot make a folder in", parent);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace matrix
