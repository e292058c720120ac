#include "system/binary/archive.hpp"

#include <fmt/format.h>
#include <zip.h>

namespace matrix {

/// libzip's view of Bytes.
struct Archive::Cursor {
  Bytes bytes;
  std::uint64_t offset = 0;
  zip_error_t error{};
  std::exception_ptr failure;

  zip_int64_t read(void* data, std::uint64_t length) {
    length = std::min(length, bytes.size - offset);
    try {
      bytes.read(offset, {static_cast<char*>(data), length});
    } catch (...) {
      failure = std::current_exception();
      zip_error_set(&error, ZIP_ER_READ, EIO);
      return -1;
    }
    offset += length;
    return static_cast<zip_int64_t>(length);
  }

  static zip_int64_t serve(void* state, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    Cursor& self = *static_cast<Cursor*>(state);
    switch (command) {
      case ZIP_SOURCE_READ:
        return self.read(data, length);
      case ZIP_SOURCE_SEEK: {
        const zip_int64_t target =
            zip_source_seek_compute_offset(self.offset, self.bytes.size, data, length, &self.error);
        if (target >= 0) self.offset = static_cast<std::uint64_t>(target);
        return target < 0 ? -1 : 0;
      }
      case ZIP_SOURCE_TELL:
        return static_cast<zip_int64_t>(self.offset);
      case ZIP_SOURCE_STAT:
        zip_stat_init(static_cast<zip_stat_t*>(data));
        static_cast<zip_stat_t*>(data)->size = self.bytes.size;
        static_cast<zip_stat_t*>(data)->valid = ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&self.error, data, length);
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      default:
        return 0;
    }
  }
};

Archive::Archive(const fs::path& path, const std::string& name)
    : name_(name.empty() ? path.string() : name), zip_(nullptr, zip_discard) {
  int code = 0;
  zip_.reset(zip_open(path.c_str(), ZIP_RDONLY, &code));
  if (!zip_) {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    fail_to_open(&error);
  }
  list_members();
}

Archive::Archive(Bytes bytes)
    : name_(bytes.name),
      cursor_(std::make_shared<Cursor>(Cursor{std::move(bytes)})),
      zip_(nullptr, zip_discard) {
  constexpr std::uint64_t large_directory = 4'000'000;
  cursor_->bytes.expect(large_directory);
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t* source = zip_source_function_create(Cursor::serve, cursor_.get(), &error);
  if (source != nullptr) zip_.reset(zip_open_from_source(source, ZIP_RDONLY, &error));
  if (!zip_) {
    zip_source_free(source);
    fail_to_open(&error);
  }
  list_members();
}

void Archive::fail(const std::string& message) const {
  if (cursor_ && cursor_->failure) std::rethrow_exception(cursor_->failure);
  throw BadBinary(message);
}

void Archive::fail_to_open(zip_error_t* error) const {
  const std::string reason = zip_error_strerror(error);
  zip_error_fini(error);
  fail(fmt::format("{} cannot be read as a wheel; it may be cut off or corrupt: {}", name_, reason));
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
    // Installers drop the first parts of some names, so what follows any slash must be safe by itself.
    if (member.empty() || contains("/" + member, "//") || contains(parts, "..") || contains(parts, ".")) {
      throw BadBinary(fmt::format("{} holds a file that would leave its folder: {}", name_, member));
    }
    if (stat.size > room) {
      throw BadBinary(
          fmt::format("{} unpacks to more than the limit of {}", name_, byte_size(unpacked_limit)));
    }
    room -= stat.size;
    if (!member.ends_with('/')) members_.push_back({member, index, stat.size, stat.comp_size, stat.crc});
  }
}

bool Archive::is_executable(const Member& member) const {
  // The upper half of the attributes is the file's mode.
  constexpr zip_uint32_t execute_bits = 0111U << 16U;
  zip_uint32_t attributes = 0;
  return zip_file_get_external_attributes(zip_.get(), member.index, 0, nullptr, &attributes) == 0 &&
         (attributes & execute_bits) != 0;
}

void Archive::stream(const Member& member, const std::function<bool(std::string_view)>& take) const {
  const auto corrupt = [&](const char* reason) {
    fail(fmt::format("{} is corrupt at {}: {}", name_, member.name, reason));
  };
  constexpr std::uint64_t room_for_header = 1000;
  if (cursor_) cursor_->bytes.expect(member.packed + room_for_header);
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(zip_.get(), member.index, 0),
                                                               zip_fclose);
  if (!file) corrupt(zip_strerror(zip_.get()));
  std::string buffer(std::min<std::uint64_t>(member.size + 1, 1U << 16U), '\0');
  for (std::uint64_t total = 0;;) {
    const zip_int64_t count = zip_fread(file.get(), buffer.data(), buffer.size());
    if (count < 0) corrupt(zip_file_strerror(file.get()));
    total += static_cast<std::uint64_t>(count);
    if (total > member.size) corrupt("it is larger than the directory says");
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
