#include "services/install/column_copy.hpp"

#include <exception>
#include <stdexcept>

#include "services/install/link_tree.hpp"
#include "system/cache/hash.hpp"

namespace matrix {

// A writer can put a file's time of modification back, but not its time of change. A new link sets that one
// too, so linking takes turns, and notes the new times.

ColumnCopy::ColumnCopy(const Cache& cache, const ReadyColumn& column)
    : entry_(cache.obtain(Key("spares", 1).add("column", column.python.prefix), [&](const fs::path& folder) {
        link_tree(column.python.prefix, folder / "env", Sharing::copy);
        for (const Entry& entry : column.holds) entry.require_intact();
        const TreeStamp stamp = stamp_of_tree(folder / "env");
        write_file(folder / "modified", stamp.modified);
        write_file(folder / "changed", stamp.changed);
      })) {}

bool ColumnCopy::while_untouched(const std::function<void()>& relink) const {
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
