#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "system/files/files.hpp"

struct zip;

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
  };

  explicit Archive(const fs::path& path);

  /// The files, without the folders.
  const std::vector<Member>& members() const { return members_; }
  /// The member's bytes, or its first `limit`.
  std::string read(const Member& member, std::size_t limit) const;
  /// Passes the member's bytes to `take` piece by piece, for as long as that returns true.
  void stream(const Member& member, const std::function<bool(std::string_view)>& take) const;

 private:
  void list_members();

  std::string name_;
  std::unique_ptr<zip, void (*)(zip*)> zip_;
  std::vector<Member> members_;
};

}  // namespace matrix
