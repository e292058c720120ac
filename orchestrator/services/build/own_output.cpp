#include "services/build/own_output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

namespace matrix {
namespace {

/// A process may end at any time, and then has nothing in its folder.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code gone;
  for (fs::directory_iterator entry(folder, gone), end; entry != end; entry.increment(gone))
    entries.push_back(entry->path());
  return entries;
}

/// What the descriptor points to, a path or "pipe:[INODE]"; empty unless it is open with the permission
/// `way`.
fs::path opened(const fs::path& descriptor, fs::perms way) {
  std::error_code gone;
  if ((fs::symlink_status(descriptor, gone).permissions() & way) == fs::perms::none) return {};
  return fs::read_symlink(descriptor, gone);
}

/// Adds what the descriptor writes to and, for a pipe, all that its filters write to.
void follow(const fs::path& descriptor, std::set<fs::path>& found) {
  const fs::path target = opened(descriptor, fs::perms::owner_write);
  if (target.empty() || !found.insert(target).second || !target.string().starts_with("pipe:")) return;
  for (const fs::path& process : entries_of("/proc")) {
    if (opened(process / "fd/0", fs::perms::owner_read) != target) continue;
    for (const fs::path& theirs : entries_of(process / "fd")) follow(theirs, found);
  }
}

/// The key of the cache note that marks a file as a log. The key survives a rewrite of the file, but differs
/// for a new file of the same name.
Key note_of(const fs::path& file) {
  struct statx status{};
  statx(AT_FDCWD, file.c_str(), AT_SYMLINK_NOFOLLOW, STATX_INO | STATX_BTIME, &status);
  return Key("notes", 1)
      .add("output", fmt::format("{} {} {}.{}", file.string(), status.stx_ino, status.stx_btime.tv_sec,
                                 status.stx_btime.tv_nsec));
}

}  // namespace

OwnOutput::OwnOutput(const Cache& cache, fs::path tree) : cache_(cache), tree_(std::move(tree)) {
  for (const char* descriptor : {"/proc/self/fd/1", "/proc/self/fd/2"}) follow(descriptor, files_);
  for (const fs::path& file : files_) {
    if (is_inside(file.native(), tree_.native())) cache_.write_note(note_of(file), "output");
  }
}

bool OwnOutput::is_log(const fs::path& file) const {
  // The name is all there is to go by where the writer is out of sight, as outside a container.
  const bool is_named = matches_any({"*.log", "*.log.[0-9]*", "nohup.out", "slurm-*.out"}, file.filename()) &&
                        matches_any({".", "log", "logs"}, file.parent_path().lexically_relative(tree_));
  return fs::is_regular_file(fs::symlink_status(file)) && (is_named || cache_.read_note(note_of(file)));
}

}  // namespace matrix
