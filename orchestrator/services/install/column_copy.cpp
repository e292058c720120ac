#include "services/install/column_copy.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include "services/install/link_tree.hpp"
#include "services/install/wheel_size.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

Strings large_files_of(const ReadyColumn& column) {
  const fs::path site_packages = column.python.site_packages;
  Strings files;
  for (const std::string& name : list_files(site_packages)) {
    const fs::path file = site_packages / name;
    // A cell reaches torch's headers through one symbolic link to the copy.
    if (!fs::is_symlink(file) && fs::file_size(file) >= large_file_size &&
        !is_inside(name, "torch/include") && !contains(name, "\n"))
      files.push_back(file);
  }
  return files;
}

std::string stamps_of(const Strings& files) {
  std::string text;
  for (const std::string& file : files) {
    struct stat status{};
    stat(file.c_str(), &status);
    text += fmt::format("{} {} {} {}.{}\n", status.st_mode, status.st_uid, status.st_size,
                        status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  }
  return text;
}

fs::path copy_of(const std::string& file, const ReadyColumn& column, const fs::path& prefix) {
  return prefix / fs::path(file).lexically_relative(column.python.prefix);
}

}  // namespace

Key ColumnCopy::key_of(const ReadyColumn& column, bool is_traced) {
  // An environment that is installed again has the same path, and other files.
  std::error_code gone;
  const auto installed =
      fs::last_write_time(fs::path(column.python.prefix).parent_path() / "python.json", gone);
  return Key("spares", 2)
      .add("column", column.python.prefix)
      .add("installed", std::to_string(installed.time_since_epoch().count()))
      .add("large files", is_traced ? "linked" : "copied");
}

// A writer can put a file's time of modification back, but not its time of change. A new link sets that one
// too, so linking takes turns, and notes the new times.
ColumnCopy::ColumnCopy(const Toolbox& tools, const ReadyColumn& column, bool is_traced)
    : tools_(tools), column_(column) {
  entry_ = tools.cache.obtain(key_of(column, is_traced), [&](const fs::path& folder) {
    const Strings large = is_traced ? large_files_of(column) : Strings();
    for (const std::string& file : large) {
      const fs::path placeholder = copy_of(file, column, folder / "env");
      write_file(placeholder, "");
      fs::resize_file(placeholder, fs::file_size(file));
      fs::last_write_time(placeholder, fs::last_write_time(file));
    }
    link_tree(column.python.prefix, folder / "env", Sharing::copy);
    for (const Entry& entry : column.holds) entry.require_intact();
    write_file(folder / "large", join(large, "\n"));
    write_file(folder / "large-stamps", stamps_of(large));
    const TreeStamp stamp = stamp_of_tree(folder / "env");
    write_file(folder / "modified", stamp.modified);
    write_file(folder / "changed", stamp.changed);
  });
  large_ = lines(read_file(entry_.path / "large"));
}

void ColumnCopy::link_large_files(const Clone& clone) const {
  for (const std::string& file : large_) {
    const fs::path place = clone.locate(file);
    const fs::path placeholder = copy_of(file, column_, prefix());
    // A file system without hard links has given the clone a copy of the placeholder.
    std::error_code absent;
    if (fs::is_symlink(place) || fs::file_size(place, absent) != fs::file_size(placeholder) ||
        fs::last_write_time(place, absent) != fs::last_write_time(placeholder))
      continue;
    fs::remove(place);
    std::error_code no_link;
    fs::create_hard_link(file, place, no_link);
    if (no_link) copy_files(fs::path(file).parent_path(), {file_name(file)}, place.parent_path());
  }
}

void ColumnCopy::protect_large_files(FileTrace& trace) const {
  for (const std::string& file : large_) {
    if (struct stat status{}; stat(file.c_str(), &status) == 0)
      trace.shared_files.emplace(status.st_dev, status.st_ino);
  }
}

void ColumnCopy::require_large_files_unchanged() const {
  if (stamps_of(large_) == read_file(entry_.path / "large-stamps")) return;
  for (const Entry& entry : column_.holds) entry.require_intact();
  fs::remove(fs::path(column_.python.prefix).parent_path() / Cache::complete_mark);
  clear_uv_cache(tools_);
  throw InfrastructureError(
      State::error, "a large file of this torch was changed in the cache; the next run installs it again");
}

bool ColumnCopy::while_untouched(const std::function<void()>& relink) const {
  require_large_files_unchanged();
  const FileLock turn(entry_.path / "turn", FileLock::Mode::exclusive);
  const bool untouched = stamp_of_tree(prefix()).changed == read_file(entry_.path / "changed");
  if (untouched) {
    // A cell that writes meanwhile can make `relink` fail, and such a failure is ignored.
    std::exception_ptr failure;
    try {
      relink();
    } catch (const std::runtime_error&) {
      failure = std::current_exception();
    }
    const TreeStamp stamp = stamp_of_tree(prefix());
    if (stamp.modified == read_file(entry_.path / "modified")) {
      write_file(entry_.path / "changed", stamp.changed);
      if (failure) std::rethrow_exception(failure);
      return true;
    }
  }
  fs::remove(entry_.path / Cache::complete_mark);
  return false;
}

}  // namespace matrix
