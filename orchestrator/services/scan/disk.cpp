#include "services/scan/disk.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "services/scan/files.hpp"

namespace matrix {

void LibraryCache::keep_records(const WheelRecords& records, const std::string& folder) {
  records_ = &records;
  recorded_folder_ = folder;
}

Library LibraryCache::load(const std::string& path, const std::string& name, const Identity& identity) const {
  if (records_ == nullptr || !is_inside(path, recorded_folder_)) return read_library(path, name);
  const auto& [device, inode, size, modified] = identity;
  const std::string member = file_name(path);
  const Key key =
      WheelRecords::member_key(fmt::format("file {} {} {} {}", device, inode, size, modified), member);
  PackageFacts record = records_->obtain(key, [&] {
    PackageFacts facts;
    facts.files[member].library = read_library(path, name);
    return facts;
  });
  return std::move(record.files.at(member).library);
}

std::shared_ptr<const Library> LibraryCache::read(const std::string& path, const std::string& name) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
  const Identity identity{status.st_dev, status.st_ino, status.st_size,
                          status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
  std::promise<std::shared_ptr<const Library>> promise;
  std::unique_lock lock(mutex_);
  const auto [entry, is_new] = entries_.try_emplace(identity);
  entry->second.last_use = ++clock_;
  if (is_new) entry->second.library = promise.get_future();
  const auto future = entry->second.library;
  lock.unlock();
  if (is_new) {
    try {
      const auto library = std::make_shared<const Library>(load(path, name, identity));
      promise.set_value(library);
      constexpr std::size_t bytes_an_import = 200;
      account(identity, sizeof(Library) + library->object.exports.bytes().size() +
                            library->object.imports.size() * bytes_an_import);
    } catch (const std::exception&) {
      promise.set_exception(std::current_exception());
      // The message names this path, and another link to the file should hear of its own.
      lock.lock();
      entries_.erase(identity);
    }
  }
  return future.get();
}

void LibraryCache::account(const Identity& identity, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.find(identity);
  if (entry == entries_.end() || entry->second.bytes != 0) return;
  entry->second.bytes = bytes;
  for (bytes_ += bytes; bytes_ > budget_;) {
    const auto oldest =
        std::ranges::min_element(entries_, {}, [](const auto& item) { return item.second.last_use; });
    bytes_ -= oldest->second.bytes;
    entries_.erase(oldest);
  }
}

std::string DiskSource::locate(const std::string& path) const {
  for (const auto& [before, now] : moved_) {
    if (is_inside(path, before)) return now + path.substr(before.size());
  }
  return path;
}

const Library* DiskSource::open(const std::string& path) {
  auto found = opened_.find(path);
  if (found == opened_.end())
    found = opened_.emplace(path, memory_.read(*asked_.insert(locate(path)).first, path)).first;
  return found->second.get();
}

bool DiskSource::exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(*asked_.insert(locate(path)).first, ignored);
}

}  // namespace matrix
