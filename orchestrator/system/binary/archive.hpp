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

/// A zip archive open for reading. Opening refuses member names that would leave their folder, and archives
/// past `unpacked_limit`. Every fault is a BadBinary.
class Archive {
 public:
  static constexpr std::uint64_t unpacked_limit = 32'000'000'000;

  struct Member {
    std::string name;
    std::uint64_t index = 0;
    std::uint64_t size = 0;
    std::uint64_t packed = 0;
    std::uint32_t crc = 0;
  };

  /// An archive that is not on this machine. What `read` throws comes out of the call that needed the bytes.
  struct Bytes {
    std::string name;
    std::uint64_t size = 0;
    std::function<void(std::uint64_t offset, std::span<char> buffer)> read;
    /// Hears how many bytes are about to be read in a row.
    std::function<void(std::uint64_t)> expect;
  };

  /// Messages call it `name`, if that is given.
  explicit Archive(const fs::path& path, const std::string& name = {});
  explicit Archive(Bytes bytes);

  /// The files, without the folders.
  const std::vector<Member>& members() const { return members_; }
  /// The member's bytes, or its first `limit`.
  std::string read(const Member& member, std::size_t limit) const;
  /// Passes the member's bytes to `take` piece by piece, for as long as that returns true.
  void stream(const Member& member, const std::function<bool(std::string_view)>& take) const;

 private:
  struct Cursor;

  void list_members();
  /// Throws what the source of the bytes threw, if it did, and else a BadBinary.
  [[noreturn]] void fail(const std::string& message) const;
  [[noreturn]] void fail_to_open(zip_error* error) const;

  std::string name_;
  std::shared_ptr<Cursor> cursor_;  ///< Null for a local file.
  std::unique_ptr<zip, void (*)(zip*)> zip_;
  std::vector<Member> members_;
};

}  // namespace matrix
