#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "system/files/files.hpp"

namespace matrix {

/// One member of a tar archive.
struct TarEntry {
  enum class Kind { file, folder, symbolic_link, hard_link, other };

  Kind kind = Kind::other;
  std::string path;    ///< The path from the archive's top, with no "." or ".." in it; empty for the top.
  std::string target;  ///< What a link leads to. A hard link's target is written as `path` is.
  std::uint64_t size = 0;
  std::uint64_t offset = 0;  ///< Where the member's bytes begin in an archive that is not compressed.
};

/// Reads a tar archive from its start to its end, and writes nothing. The archive may be compressed with
/// gzip, zstd, bzip2 or xz. A damaged archive throws BadBinary.
class TarReader {
 public:
  /// Returns the next bytes of an archive, which stay valid until the next call. It returns none at the end.
  using Source = std::function<std::string_view()>;

  /// Error messages call the archive `name`. An exception from `source` comes out of the call that needed it.
  TarReader(Source source, std::string name);
  /// Opens a local file. The members that are not read are skipped by seeking, where that is possible.
  TarReader(const fs::path& file, std::string name);
  ~TarReader();

  /// Whether a file that starts with these bytes is a tar archive, or is compressed as one may be.
  static bool may_start(std::string_view bytes);

  /// Moves on to the next member. Returns nothing at the end of the archive.
  std::optional<TarEntry> next();
  /// The next bytes of the current member, which stay valid until the next call. Empty at the member's end.
  std::string_view read();
  /// The rest of the current member, or its first `limit` bytes.
  std::string text(std::size_t limit);
  bool is_compressed() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A source that reads `size` bytes of a local file from `offset` on, or as many as the file has.
TarReader::Source file_source(const fs::path& file, std::uint64_t offset = 0,
                              std::uint64_t size = UINT64_MAX);
/// A source that reads bytes in memory, which must outlive it.
TarReader::Source memory_source(std::string_view bytes);

}  // namespace matrix
