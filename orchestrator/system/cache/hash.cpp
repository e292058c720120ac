#include "system/cache/hash.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <map>
#include <memory>
#include <stdexcept>

#include "system/signals/signals.hpp"

namespace matrix {

Hasher::Hasher() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!context_ || EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) != 1) {
    throw std::runtime_error("libcrypto offers no SHA-256");
  }
}

void Hasher::add(std::string_view bytes) { EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()); }

std::string Hasher::finish() {
  std::array<unsigned char, 32> digest{};
  EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string sha256(std::string_view bytes) {
  Hasher hasher;
  hasher.add(bytes);
  return hasher.finish();
}

std::string sha256_of_file(const fs::path& path) {
  const Descriptor file(path, O_RDONLY);
  Hasher hasher;
  std::array<char, 65536> buffer;
  while (const ssize_t count = read(file.get(), buffer.data(), buffer.size())) {
    if (count < 0)
      throw fs::filesystem_error("cannot read", path, std::error_code(errno, std::generic_category()));
    hasher.add({buffer.data(), static_cast<std::size_t>(count)});
    check_interrupt();
  }
  return hasher.finish();
}

TreeStamp stamp_of_tree(const fs::path& folder, std::string_view left_out, std::size_t limit) {
  std::map<std::string, std::string> stamps;
  std::error_code error;
  for (fs::recursive_directory_iterator item(folder, error), end; !error && item != end;
       item.increment(error)) {
    struct stat status{};
    if (item->path().filename() == left_out) {
      item.disable_recursion_pending();
    } else if (lstat(item->path().c_str(), &status) == 0) {
      if (S_ISDIR(status.st_mode)) status = {.st_mode = status.st_mode};
      stamps.emplace(fmt::format("{} {} {} {}.{}\n", item->path().string(), status.st_mode, status.st_size,
                                 status.st_mtim.tv_sec, status.st_mtim.tv_nsec),
                     fmt::format("{}.{}\n", status.st_ctim.tv_sec, status.st_ctim.tv_nsec));
    }
    if (stamps.size() > limit) return {};
  }
  std::string modified;
  std::string changed;
  for (const auto& [stamp, time] : stamps) {
    modified += stamp;
    changed += time;
  }
  modified = sha256(modified);
  return {modified, sha256(modified + changed)};
}

std::string sha256_of_files(const fs::path& folder, const Strings& names) {
  Hasher hasher;
  for (const std::string& name : names) {
    const fs::path path = folder / name;
    const fs::file_status status = fs::symlink_status(path);
    const bool executable = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
    std::string content;
    if (fs::is_symlink(status)) content = "link " + fs::read_symlink(path).string();
    if (fs::is_regular_file(status)) content = sha256_of_file(path);
    hasher.add(fmt::format("{} {} {} {}\n", name.size(), name, executable, content));
  }
  return hasher.finish();
}

}  // namespace matrix
