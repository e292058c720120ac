#include "system/binary/archive.hpp"

#include <fmt/format.h>
#include <zip.h>

namespace matrix {

Archive::Archive(const fs::path& path) : name_(path), zip_(nullptr, zip_discard) {
  int code = 0;
  zip_.reset(zip_open(path.c_str(), ZIP_RDONLY, &code));
  if (!zip_) {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::string reason = zip_error_strerror(&error);
    zip_error_fini(&error);
    throw BadBinary(
        fmt::format("{} cannot be read as a wheel; it may be cut off or corrupt: {}", name_, reason));
  }
  list_members();
}

void Archive::list_members() {
  std::uint64_t room = unpacked_limit;
  const auto count = static_cast<std::uint64_t>(zip_get_num_entries(zip_.get(), 0));
  for (std::uint64_t index = 0; index < count; ++index) {
    zip_stat_t stat;
    if (zip_stat_index(zip_.get(), index, 0, &stat) != 0) {
      throw BadBinary(fmt::format("{} is corrupt: {}", name_, zip_strerror(zip_.get())));
    }
    const std::string member = stat.name;
    const Strings parts = split(member, '/');
    if (member.empty() || member.starts_with('/') || contains(parts, "..") || parts.front() == ".") {
      throw BadBinary(fmt::format("{} holds a file that would leave its folder: {}", name_, member));
    }
    if (stat.size > room) {
      throw BadBinary(
          fmt::format("{} unpacks to more than the limit of {}", name_, byte_size(unpacked_limit)));
    }
    room -= stat.size;
    if (!member.ends_with('/')) members_.push_back({member, index, stat.size});
  }
}

void Archive::stream(const Member& member, const std::function<bool(std::string_view)>& take) const {
  const auto corrupt = [&](const char* reason) {
    return BadBinary(fmt::format("{} is corrupt at {}: {}", name_, member.name, reason));
  };
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(zip_.get(), member.index, 0),
                                                               zip_fclose);
  if (!file) throw corrupt(zip_strerror(zip_.get()));
  std::string buffer(std::min<std::uint64_t>(member.size + 1, 1U << 16U), '\0');
  for (std::uint64_t total = 0;;) {
    const zip_int64_t count = zip_fread(file.get(), buffer.data(), buffer.size());
    if (count < 0) throw corrupt(zip_file_strerror(file.get()));
    total += static_cast<std::uint64_t>(count);
    if (total > member.size) throw corrupt("it is larger than the directory says");
    if (count == 0 || !take({buffer.data(), static_cast<std::size_t>(count)})) return;
  }
}

std::string Archive::read(const Member& member, std::size_t limit) const {
  std::string bytes;
  stream(member, [&](std::string_view piece) {
    bytes += piece.substr(0, limit - bytes.size());
    return bytes.size() < limit;
  });
  return bytes;
}

}  // namespace matrix
