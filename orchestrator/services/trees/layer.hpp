#pragma once

#include "services/trees/file_tree.hpp"
#include "system/cache/cache.hpp"
#include "system/tar/tar_reader.hpp"

namespace matrix {

/// The most that an image, or another archive of an environment, may hold. docs/safety.md states these
/// limits.
struct ArchiveLimits {
  static constexpr std::size_t layers = 256;
  static constexpr std::uint64_t members = 1'000'000;
  static constexpr std::uint64_t path_bytes = 150'000'000;
  static constexpr std::uint64_t unpacked_bytes = 100'000'000'000;
  static constexpr std::uint64_t library_bytes = 8'000'000'000;  ///< Of one library, which goes to the disk.
  static constexpr std::uint64_t kept_bytes = 2'000'000'000;  ///< Of all Python files, metadata and symbols.
  static constexpr std::uint64_t manifest_bytes = 4'000'000;
};

/// Counts what the layers of one archive hold, and throws BadBinary once that is past a limit.
struct ArchiveUse {
  std::string archive;  ///< The archive's name in messages.
  std::uint64_t members = 0;
  std::uint64_t path_bytes = 0;
  std::uint64_t unpacked_bytes = 0;
  std::uint64_t kept_bytes = 0;

  void add(const TarEntry& entry);
  void add_path(std::size_t size);
  void add_kept(std::size_t size);
};

/// What is kept of one tar archive, such as a layer of an image or a conda package: the list of its members,
/// the symbol tables of its libraries, and its Python files and metadata.
class Layer {
 public:
  /// What `bytes` of a member holds. `unread` stands for a member that only a list of files has named.
  enum class Content { none, text, library, fault, unread };
  struct Member {
    TarEntry::Kind kind = TarEntry::Kind::file;
    std::string_view path;
    /// What a link leads to. For glibc, this is the line in which it gives its version.
    std::string_view target;
    std::uint64_t size = 0;
    Content content = Content::none;
    std::string_view bytes;
  };

  /// Opens the record that a LayerWriter has left in the entry's folder. Throws BadBinary if it is damaged.
  explicit Layer(Entry entry);

  const std::vector<Member>& members() const { return members_; }
  /// The member with this path; null if there is none. It takes a search through all members.
  const Member* find(std::string_view path) const;
  /// Throws BadBinary, whose message calls the file `name`, unless the member is a sound library.
  Library library(const Member& member, const std::string& name) const;

 private:
  Entry entry_;
  std::shared_ptr<const void> index_;
  std::shared_ptr<const void> contents_;
  std::vector<Member> members_;
};

/// Writes the record of a layer into an empty folder. Only one library at a time is on the disk.
class LayerWriter {
 public:
  LayerWriter(const fs::path& folder, ArchiveUse& use);

  /// Adds all the members that the reader has left.
  void add_all(TarReader& tar);
  /// Adds the member that the reader has just come to.
  void add(const TarEntry& entry, TarReader& tar);
  /// Adds a member whose content is at hand, or is not to be kept.
  void add(const TarEntry& entry, Layer::Content content, std::string_view bytes = {});
  /// Completes the record.
  void finish();

 private:
  void add_library(TarEntry entry, TarReader& tar);
  void write(const TarEntry& entry, Layer::Content content, std::string_view bytes);

  fs::path folder_;
  ArchiveUse& use_;
  Descriptor index_;
  Descriptor contents_;
  Descriptor library_;
  Packer waiting_;  ///< The part of the index that is not written yet.
};

}  // namespace matrix
