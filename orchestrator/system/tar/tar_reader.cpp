#include "system/tar/tar_reader.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include "system/binary/archive.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

constexpr std::size_t block_size = 1 << 18;
constexpr std::size_t longest_path = 4096;

/// A member's name with "." and ".." worked out. No name leads above the archive's top.
std::string path_from_top(std::string_view name) {
  Strings parts;
  for (std::string& part : split(name, '/')) {
    if (part == ".." && !parts.empty()) parts.pop_back();
    if (!part.empty() && part != "." && part != "..") parts.push_back(std::move(part));
  }
  return join(parts, "/");
}

/// libarchive gives a name in the locale's encoding, or in UTF-8 where the locale cannot spell it.
std::string either(const char* in_locale, const char* in_utf8) {
  if (in_locale != nullptr) return in_locale;
  return in_utf8 != nullptr ? in_utf8 : "";
}

}  // namespace

struct TarReader::State {
  explicit State(std::string archive_name) : name(std::move(archive_name)) {
    for (const auto support : {archive_read_support_format_tar, archive_read_support_format_empty,
                               archive_read_support_filter_gzip, archive_read_support_filter_zstd,
                               archive_read_support_filter_bzip2, archive_read_support_filter_xz})
      support(handle.get());
  }

  /// Throws unless `status` says that the call worked.
  void check(int status) const {
    if (thrown) std::rethrow_exception(thrown);
    if (status == ARCHIVE_OK || status == ARCHIVE_WARN) return;
    const char* reason = archive_error_string(handle.get());
    throw BadBinary(fmt::format("{} is damaged, or is no tar archive: {}", name,
                                reason != nullptr ? trim(reason) : "it cannot be read"));
  }

  static la_ssize_t pull(archive* /*handle*/, void* self, const void** buffer) {
    State& state = *static_cast<State*>(self);
    try {
      const std::string_view bytes = state.source();
      *buffer = bytes.data();
      return static_cast<la_ssize_t>(bytes.size());
    } catch (...) {
      state.thrown = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  std::string name;
  Source source;
  std::exception_ptr thrown;
  std::unique_ptr<archive, int (*)(archive*)> handle{archive_read_new(), archive_read_free};
  std::uint64_t position = 0;  ///< How many bytes of the current member have been given out.
  std::string_view pending;    ///< Bytes that come after a hole of a sparse member.
  std::uint64_t pending_at = 0;
  bool member_ended = true;
};

TarReader::TarReader(Source source, std::string name) : state_(std::make_unique<State>(std::move(name))) {
  state_->source = std::move(source);
  state_->check(archive_read_open(state_->handle.get(), state_.get(), nullptr, State::pull, nullptr));
}

TarReader::TarReader(const fs::path& file, std::string name)
    : state_(std::make_unique<State>(std::move(name))) {
  state_->check(archive_read_open_filename(state_->handle.get(), file.c_str(), block_size));
}

TarReader::~TarReader() = default;

bool TarReader::may_start(std::string_view bytes) {
  constexpr std::size_t mark_at = 257;
  return starts_with_any(bytes, {"\x1f\x8b", "\x28\xb5\x2f\xfd", "\xfd\x37zXZ"}) ||
         (bytes.starts_with("BZh") &&
          bytes.substr(std::min<std::size_t>(4, bytes.size())).starts_with("1AY")) ||
         (bytes.substr(std::min(mark_at, bytes.size())).starts_with("ustar") &&
          bytes.find('\0') != std::string_view::npos);
}

std::optional<TarEntry> TarReader::next() {
  check_interrupt();
  State& state = *state_;
  archive_entry* header = nullptr;
  const int status = archive_read_next_header(state.handle.get(), &header);
  if (status == ARCHIVE_EOF && !state.thrown) return std::nullopt;
  state.check(status);
  state.position = state.pending_at = 0;
  state.pending = {};
  state.member_ended = false;

  using Kind = TarEntry::Kind;
  const std::string name = either(archive_entry_pathname(header), archive_entry_pathname_utf8(header));
  const std::string hard = either(archive_entry_hardlink(header), archive_entry_hardlink_utf8(header));
  const auto type = archive_entry_filetype(header);
  TarEntry entry{.kind = !hard.empty()      ? Kind::hard_link
                         : type == AE_IFREG ? Kind::file
                         : type == AE_IFDIR ? Kind::folder
                         : type == AE_IFLNK ? Kind::symbolic_link
                                            : Kind::other,
                 .path = path_from_top(name),
                 .target = hard.empty()
                               ? either(archive_entry_symlink(header), archive_entry_symlink_utf8(header))
                               : path_from_top(hard),
                 .size = static_cast<std::uint64_t>(std::max<la_int64_t>(archive_entry_size(header), 0)),
                 .offset = static_cast<std::uint64_t>(archive_filter_bytes(state.handle.get(), 0))};
  if (std::max(entry.path.size(), entry.target.size()) > longest_path)
    throw BadBinary(fmt::format("{} has a path past the limit of {} bytes", state.name, longest_path));
  return entry;
}

std::string_view TarReader::read() {
  static const std::array<char, 65536> zeros{};
  State& state = *state_;
  while (state.pending.empty() && state.position >= state.pending_at && !state.member_ended) {
    check_interrupt();
    const void* bytes = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(state.handle.get(), &bytes, &size, &offset);
    state.member_ended = status == ARCHIVE_EOF && !state.thrown;
    if (!state.member_ended) state.check(status);
    state.pending = {static_cast<const char*>(bytes), state.member_ended ? 0 : size};
    state.pending_at = static_cast<std::uint64_t>(std::max<la_int64_t>(offset, 0));
  }
  const std::string_view piece =
      state.position < state.pending_at
          ? std::string_view(zeros.data(),
                             std::min<std::uint64_t>(zeros.size(), state.pending_at - state.position))
          : std::exchange(state.pending, {});
  state.position += piece.size();
  return piece;
}

std::string TarReader::text(std::size_t limit) {
  std::string bytes;
  for (std::string_view piece; bytes.size() < limit && !(piece = read()).empty();)
    bytes += piece.substr(0, limit - bytes.size());
  return bytes;
}

bool TarReader::is_compressed() const {
  return archive_filter_code(state_->handle.get(), 0) != ARCHIVE_FILTER_NONE;
}

TarReader::Source file_source(const fs::path& file, std::uint64_t offset, std::uint64_t size) {
  return [file, offset, size, descriptor = std::make_shared<Descriptor>(file, O_RDONLY),
          buffer = std::string(block_size, '\0')]() mutable {
    check_interrupt();
    const ssize_t count = pread(descriptor->get(), buffer.data(),
                                std::min<std::uint64_t>(buffer.size(), size), static_cast<off_t>(offset));
    if (count < 0)
      throw fs::filesystem_error("cannot read", file, std::error_code(errno, std::generic_category()));
    const auto taken = static_cast<std::size_t>(count);
    offset += taken;
    size -= taken;
    return std::string_view(buffer.data(), taken);
  };
}

TarReader::Source memory_source(std::string_view bytes) {
  return [bytes]() mutable { return std::exchange(bytes, {}); };
}

}  // namespace matrix
