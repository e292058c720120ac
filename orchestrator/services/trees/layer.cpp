#include "services/trees/layer.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "abi/library_names.hpp"
#include "system/binary/formats.hpp"

namespace matrix {
namespace {

/// A Python file or a list of files that is larger than this is left out.
constexpr std::uint64_t kept_text_limit = 32'000'000;
/// The last text of an index, by which one that was cut short is known.
constexpr std::string_view index_end = "end of layer";

/// Whether the file tells of Python's packages or of the loader's search.
bool is_kept_text(const std::string& path) {
  const std::string name = file_name(path);
  for (const std::string_view suffix : {".py", ".pth", ".egg-link", ".egg-info"}) {
    if (name.ends_with(suffix)) return true;
  }
  static const Strings metadata{"METADATA",      "PKG-INFO",        "RECORD",          "INSTALLER",
                                "top_level.txt", "direct_url.json", "entry_points.txt"};
  return contains(metadata, name) || name == "pyvenv.cfg" || path.starts_with("etc/ld.so.") ||
         path == "info/index.json";
}

bool is_program_or_library(const std::string& path) {
  return is_library_name(path) || contains(file_name(path), ".so.") || matches("*bin/python*", path);
}

Descriptor new_file(const fs::path& path) {
  write_file(path, "");
  return {path, O_WRONLY};
}

/// Maps a file into memory, for as long as `owner` lives.
std::string_view map_file(const fs::path& path, std::shared_ptr<const void>& owner) {
  std::error_code absent;
  const std::size_t size = fs::file_size(path, absent);
  if (absent || size == 0) return {};
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, Descriptor(path, O_RDONLY).get(), 0);
  if (bytes == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "cannot map " + path.string());
  owner = {bytes, [size](void* mapped) { munmap(mapped, size); }};
  return {static_cast<const char*>(bytes), size};
}

void require_within(std::uint64_t limit, std::uint64_t count, const std::string& archive,
                    const std::string& what) {
  if (count > limit) throw BadBinary(fmt::format("{} is past the limit of {}", archive, what));
}

}  // namespace

void ArchiveUse::add(const TarEntry& entry) {
  using Limits = ArchiveLimits;
  unpacked_bytes += std::min(entry.size, Limits::unpacked_bytes + 1);
  if (++members > Limits::members || unpacked_bytes > Limits::unpacked_bytes) {
    require_within(Limits::members, members, archive, fmt::format("{} files", Limits::members));
    require_within(Limits::unpacked_bytes, unpacked_bytes, archive,
                   byte_size(Limits::unpacked_bytes) + " unpacked");
  }
  add_path(entry.path.size() + entry.target.size());
}

void ArchiveUse::add_path(std::size_t size) {
  path_bytes += size;
  if (path_bytes > ArchiveLimits::path_bytes)
    require_within(ArchiveLimits::path_bytes, path_bytes, archive,
                   byte_size(ArchiveLimits::path_bytes) + " of file names");
}

void ArchiveUse::add_kept(std::size_t size) {
  kept_bytes += size;
  if (kept_bytes > ArchiveLimits::kept_bytes)
    require_within(ArchiveLimits::kept_bytes, kept_bytes, archive,
                   byte_size(ArchiveLimits::kept_bytes) + " of Python files and symbols");
}

Layer::Layer(Entry entry) : entry_(std::move(entry)) {
  Unpacker index{map_file(entry_.path / "index", index_)};
  std::string_view contents = map_file(entry_.path / "contents", contents_);
  if (!index.rest.ends_with(index_end)) damaged_record();
  while (index.rest.size() > index_end.size()) {
    Member member{
        static_cast<TarEntry::Kind>(index.index(static_cast<std::size_t>(TarEntry::Kind::other) + 1)),
        index.text(), index.text(), index.number(),
        static_cast<Content>(index.index(static_cast<std::size_t>(Content::unread) + 1))};
    member.bytes = contents.substr(0, index.index(contents.size() + 1));
    contents.remove_prefix(member.bytes.size());
    members_.push_back(member);
  }
}

const Layer::Member* Layer::find(std::string_view path) const {
  const auto found = std::ranges::find(members_, path, &Member::path);
  return found == members_.end() ? nullptr : &*found;
}

Library Layer::library(const Member& member, const std::string& name) const {
  if (member.content == Content::fault) throw BadBinary(std::string(member.bytes));
  Library library;
  library.unread = member.content == Content::unread;
  if (library.unread) return library;
  if (member.content != Content::library)
    throw BadBinary(name + " cannot be read as a library: it has no ELF header");
  Unpacker unpacker{member.bytes};
  return Library(unpack_object(unpacker, contents_));
}

LayerWriter::LayerWriter(const fs::path& folder, ArchiveUse& use)
    : folder_(folder),
      use_(use),
      index_(new_file(folder / "index")),
      contents_(new_file(folder / "contents")),
      library_(new_file(folder / "library")) {}

void LayerWriter::add_all(TarReader& tar) {
  while (const std::optional<TarEntry> entry = tar.next()) add(*entry, tar);
}

void LayerWriter::add(const TarEntry& entry, TarReader& tar) {
  use_.add(entry);
  const bool is_file = entry.kind == TarEntry::Kind::file;
  if (is_file && is_program_or_library(entry.path) && !is_kept_text(entry.path))
    return add_library(entry, tar);
  if (is_file && entry.size <= kept_text_limit && is_kept_text(entry.path))
    return write(entry, Layer::Content::text, tar.text(kept_text_limit));
  write(entry, Layer::Content::none, {});
}

void LayerWriter::add(const TarEntry& entry, Layer::Content content, std::string_view bytes) {
  use_.add(entry);
  write(entry, content, bytes);
}

// libelf cannot stream, and the tables that matter lie at both ends of a library.
void LayerWriter::add_library(TarEntry entry, TarReader& tar) {
  require_within(
      ArchiveLimits::library_bytes, entry.size, use_.archive,
      fmt::format("{} for one library, with {}", byte_size(ArchiveLimits::library_bytes), entry.path));
  // Writing over the last library spares the kernel from finding new pages.
  lseek(library_.get(), 0, SEEK_SET);
  off_t size = 0;
  for (std::string_view piece; !(piece = tar.read()).empty(); size += static_cast<off_t>(piece.size()))
    library_.write(piece);
  if (ftruncate(library_.get(), size) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write to the cache");
  const std::string name = file_name(entry.path);
  Packer packed;
  try {
    pack(read_shared_object(folder_ / "library", depth_for(name), '/' + entry.path), packed);
  } catch (const BadBinary& fault) {
    return write(entry, Layer::Content::fault, fault.what());
  }
  if (starts_with_any(name, {"libc.so", "libc-2."})) {
    const std::string bytes = read_file(folder_ / "library", kept_text_limit);
    entry.target = first_line(bytes.substr(std::min(bytes.find("release version "), bytes.size()), 40));
  }
  write(entry, Layer::Content::library, packed.bytes);
}

void LayerWriter::write(const TarEntry& entry, Layer::Content content, std::string_view bytes) {
  use_.add_kept(bytes.size());
  waiting_.number(static_cast<std::uint64_t>(entry.kind));
  waiting_.text(entry.path);
  waiting_.text(entry.target);
  waiting_.number(entry.size);
  waiting_.number(static_cast<std::uint64_t>(content));
  waiting_.number(bytes.size());
  if (!bytes.empty()) contents_.write(bytes);
  if (waiting_.bytes.size() < 1'000'000) return;
  index_.write(waiting_.bytes);
  waiting_.bytes.clear();
}

void LayerWriter::finish() {
  index_.write(waiting_.bytes);
  index_.write(index_end);
  library_ = {};
  fs::remove(folder_ / "library");
}

}  // namespace matrix
