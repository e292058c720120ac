#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "system/files/files.hpp"

struct zip;
struct zip_error;

namespace matrix {

/// A wheel or an ELF file that cannot be read as one. The message names the file and the fault.
class BadBinary : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A zip archive, such as a wheel, open for reading. Opening refuses member names that would leave their
/// folder, and archives that unpack to more than `unpacked_limit` bytes. Every fault throws BadBinary.
class Archive {
 public:
  static constexpr std::uint64_t unpacked_limit = 32'000'000'000;

  /// One file in the archive.
  struct Member {
    std::string name;
    std::uint64_t index = 0;   ///< The file's position in the archive's directory.
    std::uint64_t size = 0;    ///< The size in bytes after unpacking.
    std::uint64_t packed = 0;  ///< The compressed size in bytes.
    std::uint32_t crc = 0;
  };

  /// Access to an archive that is not on this machine. An exception from `read` comes out of the call that
  /// needed the bytes.
  struct Bytes {
    std::string name;  ///< The archive's name in error messages.
    std::uint64_t size = 0;
    std::function<void(std::uint64_t offset, std::span<char> buffer)> read;
    /// The archive calls this with the number of consecutive bytes that it is about to read.
    std::function<void(std::uint64_t)> expect;
  };

  /// Opens a local file. Error messages call the file `name`, if that is given.
  explicit Archive(const fs::path& path, const std::string& name = {});
  explicit Archive(Bytes bytes);

  /// The files, without the folders.
  const std::vector<Member>& members() const { return members_; }
  /// The member's unpacked bytes, up to `limit`.
  std::string read(const Member& member, std::size_t limit) const;
  /// Whether the archive says that anyone may run the member.
  bool is_executable(const Member& member) const;
  /// Passes the member's bytes to `take` piece by piece, for as long as that returns true.
  void stream(const Member& member, const std::function<bool(std::string_view)>& take) const;

 private:
  struct Cursor;

  void list_members();
  /// Rethrows the exception of `Bytes::read` if there was one, and otherwise throws a BadBinary.
  [[noreturn]] void fail(const std::string& message) const;
  [[noreturn]] void fail_to_open(zip_error* error) const;

  std::string name_;
  std::shared_ptr<Cursor> cursor_;  ///< Null for a local file.
  std::unique_ptr<zip, void (*)(zip*)> zip_;
  std::vector<Member> members_;
};

}  // namespace matrix
