#include "system/cache/pruning.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "system/signals/signals.hpp"

namespace matrix {
namespace {

/// uv's and conda's folders, which are not made of our entries.
bool is_downloads(const std::string& kind) { return kind == "uv" || kind == "conda"; }

/// An entry, a note, or a whole folder of downloads.
struct Item {
  std::string kind;
  fs::path path;
  bool is_folder = false;
  double last_use = 0;   ///< 0 for a folder that is not complete.
  bool is_kept = false;  ///< Whether a stored run protects the item, within the budget.
};

/// Calls `visit` with the status of `path` and of all below it. What vanishes meanwhile is passed over.
void walk(const fs::path& path, const std::function<void(const struct stat&)>& visit) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return;
  visit(status);
  if (!S_ISDIR(status.st_mode)) return;
  check_interrupt();
  std::error_code error;
  for (fs::directory_iterator next(path, error), end; !error && next != end; next.increment(error))
    walk(*next, visit);
}

/// Lists only what carries our mark, so a folder that was given as the cache by mistake loses nothing.
std::vector<Item> list_items(const Cache& cache) {
  std::vector<Item> items;
  std::error_code ignored;
  for (const auto& folder : fs::directory_iterator(cache.root(), ignored)) {
    const std::string kind = folder.path().filename();
    if (kind == "scratch") continue;
    for (const auto& entry : fs::directory_iterator(folder, ignored)) {
      if (!Cache::is_ours(entry)) continue;
      Item item{kind, entry.path(), entry.is_directory(ignored)};
      struct stat status{};
      if (stat((item.is_folder ? item.path / Cache::complete_mark : item.path).c_str(), &status) == 0) {
        item.last_use =
            static_cast<double>(status.st_atim.tv_sec) + static_cast<double>(status.st_atim.tv_nsec) / 1e9;
      }
      items.push_back(std::move(item));
    }
  }
  return items;
}

std::uint64_t bytes_of(const struct stat& status) {
  return static_cast<std::uint64_t>(status.st_blocks) * 512;
}

/// The disk that a set of items takes, with each file counted once.
class DiskUsage {
 public:
  void add(const Item& item) {
    walk(item.path, [this](const struct stat& status) {
      if (links_[status.st_ino]++ == 0) bytes_ += bytes_of(status);
    });
  }
  void remove(const Item& item) {
    walk(item.path, [this](const struct stat& status) {
      const auto found = links_.find(status.st_ino);
      if (found != links_.end() && --found->second == 0) bytes_ -= std::min(bytes_, bytes_of(status));
    });
  }
  std::uint64_t bytes() const { return bytes_; }

 private:
  std::unordered_map<ino_t, int> links_;
  std::uint64_t bytes_ = 0;
};

/// When the newest of the owners in a folder's `mark` was written; empty if none exists.
std::optional<fs::file_time_type> newest_owner(const fs::path& folder, std::string_view mark) {
  std::optional<fs::file_time_type> newest;
  for (const std::string& owner : fs::exists(folder / mark) ? lines(read_file(folder / mark)) : Strings()) {
    std::error_code gone;
    const fs::file_time_type written = fs::last_write_time(owner, gone);
    if (!gone) newest = std::max(newest, std::optional(written));
  }
  return newest;
}

/// The items that pruning may look at, with `is_kept` set.
std::vector<Item> prunable_items(const Cache& cache, std::uint64_t budget) {
  std::vector<Item> items = list_items(cache);
  std::erase_if(items, [](const Item& item) { return is_downloads(item.kind); });
  using Time = std::optional<fs::file_time_type>;
  std::multimap<std::pair<Time, Time>, Item*, std::greater<>> by_rank;
  for (Item& item : items) {
    if (const Time newest = item.is_folder ? newest_owner(item.path, Cache::keep_mark) : Time())
      by_rank.emplace(std::pair(newest_owner(item.path, Cache::keep_first_mark), newest), &item);
  }
  DiskUsage kept;
  for (const auto& [rank, item] : by_rank) {
    kept.add(*item);
    item->is_kept = kept.bytes() <= budget;
  }
  return items;
}

/// Deletes an item. Returns false if the item is in use or protected.
bool discard(const Item& item, DiskUsage& disk) {
  std::optional<FileLock> lock;
  if (item.is_folder) {
    if (!lock.emplace(item.path.string() + ".lock").try_lock(FileLock::Mode::exclusive) || item.is_kept)
      return false;
    // It was being filled when it was listed, and is new.
    if (item.last_use == 0 && fs::exists(item.path / Cache::complete_mark)) return false;
  }
  disk.remove(item);
  if (item.is_folder) {
    Cache::remove_marked(item.path);
  } else {
    fs::remove(item.path);
  }
  return true;
}

}  // namespace

CacheUsage measure(const Cache& cache) {
  std::vector<Item> items = list_items(cache);
  // Cells and downloads mostly hold links to what the others have.
  std::ranges::stable_sort(items, {}, [](const Item& item) {
    return std::tuple(is_downloads(item.kind), item.kind == "cells", item.kind);
  });
  CacheUsage usage{.folder = cache.root()};
  DiskUsage disk;
  for (const Item& item : items) {
    if (usage.kinds.empty() || usage.kinds.back().kind != item.kind) usage.kinds.push_back({item.kind});
    disk.add(item);
    ++usage.kinds.back().entries;
    usage.kinds.back().bytes += disk.bytes() - usage.bytes;
    usage.bytes = disk.bytes();
  }
  return usage;
}

void remove_unused(const Cache& cache, const Strings& kinds) {
  DiskUsage uncounted;
  for (const Item& item : prunable_items(cache, default_nightlies_budget)) {
    if (contains(kinds, item.kind)) discard(item, uncounted);
  }
}

CacheUsage prune(const Cache& cache, std::uint64_t limit, std::uint64_t nightlies_budget,
                 const std::function<void()>& clear_downloads) {
  cache.sweep();
  const std::uint64_t before = measure(cache).bytes;
  std::vector<Item> items = prunable_items(cache, nightlies_budget);
  std::ranges::sort(items, {}, &Item::last_use);
  DiskUsage disk;
  for (const Item& item : items) disk.add(item);
  std::size_t spared = 0;
  for (const Item& item : items) {
    if (item.last_use > 0 && disk.bytes() <= limit) break;
    if (!discard(item, disk)) ++spared;
  }
  CacheUsage usage = measure(cache);
  if (usage.bytes > limit) {
    clear_downloads();
    usage = measure(cache);
  }
  usage.freed = before - std::min(before, usage.bytes);
  usage.spared = spared;
  return usage;
}

}  // namespace matrix
