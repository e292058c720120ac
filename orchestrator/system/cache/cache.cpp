#include "system/cache/cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "model/state.hpp"
#include "system/cache/file_count.hpp"
#include "system/cache/hash.hpp"
#include "system/files/own_path.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

constexpr std::string_view note_extension = ".matrix-note";

fs::path lock_of(const fs::path& folder) { return folder.string() + ".lock"; }

fs::path mark_of(const fs::path& folder) { return folder.string() + ".made-by-matrix"; }

/// The text of a folder's mark, and the first line of a note. It holds the name, so the user's copy is not
/// ours.
std::string mark_text(const fs::path& path) {
  return fmt::format("made by matrix: {}/{}\n", path.parent_path().filename().string(),
                     path.filename().string());
}

bool has_mark_text(const fs::path& file, const fs::path& of) {
  const std::string text = mark_text(of);
  return opening_of(file, text.size()) == text;
}

/// Whether the path is vacant or an empty file, as a lock is and as a power cut can leave any file.
bool is_blank(const fs::path& file) {
  struct stat status{};
  return lstat(file.c_str(), &status) != 0 || (S_ISREG(status.st_mode) && status.st_size == 0);
}

/// `wanted`, unless the user has something there, or in the place of its mark or its lock.
fs::path own_folder(const fs::path& wanted) {
  return first_usable(wanted, [](const fs::path& folder) {
    const auto is_free = [&] { return is_vacant(folder) && is_blank(mark_of(folder)); };
    // Another run may make or remove the folder between any two of these looks.
    return (is_free() || Cache::is_ours(folder) || is_free() || Cache::is_marked(folder)) &&
           is_blank(lock_of(folder));
  });
}

/// Makes `folder` new and empty. Its mark comes first, so that a killed run leaves nothing unmarked.
void make_marked(const fs::path& folder) {
  write_file(mark_of(folder), mark_text(folder));
  fs::remove_all(folder);
  fs::create_directories(folder);
}

/// Removes a scratch folder, then its mark and its lock file.
void remove_scratch(const fs::path& folder) {
  std::error_code failure;
  fs::remove_all(folder, failure);
  if (!failure) fs::remove(mark_of(folder), failure);
  if (is_blank(lock_of(folder))) fs::remove(lock_of(folder), failure);
}

/// Marks a file as used now, by its time of access. False if it is not there.
bool touch(const fs::path& file) {
  const std::array<timespec, 2> times{{{0, UTIME_NOW}, {0, UTIME_OMIT}}};
  return utimensat(AT_FDCWD, file.c_str(), times.data(), 0) == 0 || fs::exists(file);
}

/// Changes whenever the file may have.
std::string stamp_of(const fs::path& file, int (*stat_call)(const char*, struct stat*)) {
  struct stat status{};
  stat_call(file.c_str(), &status);
  return fmt::format("{} {} {} {}.{} {}.{}\n", file.string(), status.st_ino, status.st_size,
                     status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

Key last_made(const std::string& name, const Key& key) {
  return Key("notes", 1).add("last made", key.kind()).add("name", name);
}

}  // namespace

void Entry::require_intact() const {
  if (!hold) return;
  if (hold->is_on(lock_of(path))) {
    if (fs::exists(path / Cache::complete_mark) && FileCount::holds(path)) return;
    // Without its lock file, the folder can be made again while runs still hold the old one.
    fs::remove(path / Cache::complete_mark);
    fs::remove(lock_of(path));
  }
  throw InfrastructureError(State::error,
                            "the cache was deleted, or files in it; the next run makes them again");
}

Cache::Cache(const fs::path& root, Secrets secrets)
    : root_(fs::weakly_canonical(fs::absolute(root))), secrets_(std::move(secrets)) {}

std::optional<Entry> Cache::find(const Key& key) const {
  const fs::path folder = place(key);
  if (!fs::exists(folder / complete_mark)) return std::nullopt;
  auto hold = std::make_shared<FileLock>(lock_of(folder), FileLock::Mode::shared);
  if (!touch(folder / complete_mark)) return std::nullopt;
  return Entry{folder, false, hold};
}

Entry Cache::obtain(const Key& key, const std::function<void(const fs::path&)>& fill) const {
  const fs::path folder = place(key);
  // No blocking wait for the exclusive lock: whoever fills the folder keeps a shared one for its whole run.
  for (bool made_now = false;;) {
    if (auto entry = find(key)) {
      entry->made_now = made_now;
      return *entry;
    }
    FileLock lock(lock_of(folder));
    if (!lock.try_lock(FileLock::Mode::exclusive)) {
      pause_for(0.05);
    } else if (!fs::exists(folder / complete_mark)) {
      make_marked(folder);
      try {
        const FileCount file_count(folder);
        fill(folder);
        // If the cache was deleted meanwhile, what `fill` made has holes, and the lock is no one's.
        if (!lock.is_on(lock_of(folder)) || !file_count.close())
          throw std::runtime_error("the cache was deleted during the run");
        write_file(folder / complete_mark, secrets_.mask(key.transcript()));
      } catch (...) {
        std::error_code ignored;
        fs::remove_all(folder, ignored);
        throw;
      }
      made_now = true;
    }
  }
}

void Cache::keep_for(const Key& key, const fs::path& owner, std::string_view mark) const {
  const auto entry = find(key);
  if (!entry) return;
  const Descriptor list(entry->path / mark, O_WRONLY | O_CREAT | O_APPEND);
  const std::string line = fs::weakly_canonical(fs::absolute(owner));
  if (!contains(lines(read_file(entry->path / mark)), line)) list.write(line + "\n");
}

void Cache::remove(const Key& key) const {
  const fs::path folder = place(key);
  if (!is_ours(folder)) return;
  FileLock lock(lock_of(folder));
  if (lock.try_lock(FileLock::Mode::exclusive) && !fs::exists(folder / keep_mark)) remove_marked(folder);
}

Entry Cache::scratch() const {
  std::random_device random;
  return hold_scratch(fmt::format("{:08x}{:08x}", random(), random()));
}

Entry Cache::scratch(const Key& key) const { return hold_scratch(key.hash().substr(0, 16)); }

Entry Cache::hold_scratch(const std::string& name) const {
  const fs::path folder = own_folder(fs::weakly_canonical(root_ / "scratch") / name);
  FileLock taken(lock_of(folder), FileLock::Mode::exclusive);
  // Whoever had it before has removed the file that we waited on.
  while (!taken.is_on(lock_of(folder))) taken = FileLock(lock_of(folder), FileLock::Mode::exclusive);
  const std::shared_ptr<FileLock> hold(new FileLock(std::move(taken)), [folder](FileLock* lock) {
    remove_scratch(folder);
    delete lock;
  });
  make_marked(folder);
  return {folder, true, hold};
}

void Cache::sweep() const {
  std::error_code ignored;
  for (const auto& item : fs::directory_iterator(root_ / "scratch", ignored)) {
    if (!is_marked(item) || access(item.path().c_str(), W_OK) != 0) continue;
    FileLock lock(lock_of(item));
    if (lock.try_lock(FileLock::Mode::exclusive)) remove_scratch(item);
  }
}

fs::path Cache::downloads(std::string_view installer) const {
  // An installer clears its whole cache, so it gets a folder in which the user would put nothing.
  fs::path folder = own_folder(root_ / installer / "matrix-downloads");
  try {
    if (!is_marked(folder)) write_file(mark_of(folder), mark_text(folder));
  } catch (const fs::filesystem_error&) {
    return folder;  // The installer says what is wrong with the disk.
  }
  return folder;
}

std::vector<fs::path> Cache::all_downloads(std::string_view installer) const {
  std::vector<fs::path> folders;
  std::error_code absent;
  std::ranges::copy_if(fs::directory_iterator(root_ / installer, absent), std::back_inserter(folders),
                       [](const fs::path& folder) { return is_marked(folder); });
  return folders;
}

bool Cache::is_marked(const fs::path& folder) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(folder, ignored);
  return (fs::is_directory(status) || !fs::exists(status)) && has_mark_text(mark_of(folder), folder);
}

bool Cache::is_ours(const fs::path& path) {
  if (path.extension() == note_extension) return has_mark_text(path, path);
  if (is_marked(path)) return true;
  // An entry from before the marks is known by its name and its transcript.
  const std::string opening = fmt::format("format: {} ", path.parent_path().filename().string());
  const std::string name = path.filename();
  std::error_code ignored;
  return name.size() == Key("", 1).hash().size() &&
         name.find_first_not_of("0123456789abcdef") == std::string::npos && !fs::is_symlink(path, ignored) &&
         is_vacant(mark_of(path)) && opening_of(path / complete_mark, opening.size()) == opening;
}

void Cache::remove_marked(const fs::path& folder) {
  // First the sign of completeness, so that being killed halfway leaves nothing that looks whole.
  fs::remove(folder / complete_mark);
  fs::remove_all(folder);
  fs::remove(mark_of(folder));
}

// A folder of the cache may be a link to another disk, and Python and the loader report real paths.
fs::path Cache::place(const Key& key) const {
  return own_folder(fs::weakly_canonical(root_ / key.kind()) / key.hash());
}

fs::path Cache::note_file(const Key& key) const {
  return first_usable((root_ / key.kind() / key.hash()).concat(note_extension),
                      [](const fs::path& file) { return is_ours(file) || is_blank(file) || is_ours(file); });
}

std::optional<std::string> Cache::read_note(const Key& key, std::optional<double> max_age) const {
  const fs::path file = note_file(key);
  if (!touch(file)) return std::nullopt;
  try {
    const std::chrono::duration<double> age = fs::file_time_type::clock::now() - fs::last_write_time(file);
    if (max_age && age.count() > *max_age) return std::nullopt;
    std::string text = read_file(file);
    text.erase(0, mark_text(file).size());
    // A power cut can leave a renamed file empty.
    return text.empty() ? std::nullopt : std::optional(std::move(text));
  } catch (const fs::filesystem_error&) {
    return std::nullopt;  // Pruned just now.
  }
}

void Cache::write_note(const Key& key, std::string_view text) const {
  const fs::path file = note_file(key);
  write_file(file, mark_text(file).append(text));
}

std::string Cache::noted(const Key& key, const std::function<std::string()>& compute) const {
  if (auto known = read_note(key)) return *known;
  std::string value = compute();
  write_note(key, value);
  return value;
}

std::string Cache::content_hash(const fs::path& folder, const Strings& names) const {
  std::string stamps;
  for (const std::string& name : names) stamps += stamp_of(folder / name, lstat);
  return noted(Key("notes", 1).add("files", sha256(stamps)), [&] { return sha256_of_files(folder, names); });
}

std::string Cache::file_hash(const fs::path& file) const {
  return noted(Key("notes", 1).add("file", stamp_of(file, stat)), [&] { return sha256_of_file(file); });
}

void Cache::remember(const std::string& name, const Key& key) const {
  write_note(last_made(name, key), secrets_.mask(key.transcript()));
}

std::string Cache::why_missing(const std::string& name, const Key& key) const {
  const auto before = read_note(last_made(name, key));
  if (!before) return "not made before";
  const Strings labels = changed_labels(*before, secrets_.mask(key.transcript()));
  return labels.empty() ? "no longer in the cache" : join(labels, ", ") + " changed";
}

}  // namespace matrix
