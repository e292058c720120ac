#include "store/run_files.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/json.hpp"

namespace matrix {
namespace {

/// Makes `file` another name of `earlier`. False if that is gone, or the file system has no hard links.
bool link_over(const fs::path& earlier, const fs::path& file) {
  const fs::path draft = file.string() + ".part";
  std::error_code failure;
  fs::create_hard_link(earlier, draft, failure);
  if (!failure) fs::rename(draft, file, failure);
  return !failure;
}

bool are_equal(const fs::path& earlier, const fs::path& file) {
  try {
    return fs::file_size(earlier) == fs::file_size(file) && read_file(earlier) == read_file(file);
  } catch (const fs::filesystem_error&) {
    return false;
  }
}

void share_logs(const Store& store, const fs::path& state, const RunInfo& info) {
  const fs::path logs = logs_of(state, info.id);
  if (!fs::is_directory(logs)) return;
  const std::vector<std::int64_t> before = store.runs_before(info, Store::remembered_runs);
  for (const std::string& name : list_files(logs)) {
    for (const std::int64_t run : before) {
      const fs::path earlier = logs_of(state, run) / name;
      if (are_equal(earlier, logs / name) && link_over(earlier, logs / name)) break;
    }
  }
}

}  // namespace

fs::path logs_of(const fs::path& state, std::int64_t run) {
  return fs::absolute(state) / "logs" / std::to_string(run);
}

void remove_logs(const fs::path& state, std::int64_t run) {
  const fs::path logs = logs_of(state, run);
  std::error_code ignored;
  for (const auto& file : fs::directory_iterator(logs, ignored)) {
    if (matches("*-[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f].log", file.path().filename()))
      fs::remove(file, ignored);
  }
  if (!fs::is_symlink(logs, ignored)) fs::remove(logs, ignored);
}

fs::path lock_file_of(const fs::path& state, std::int64_t run) {
  return fs::absolute(state) / "locks" / fmt::format("{}.json", run);
}

fs::path finish_run_files(const Store& store, const fs::path& state, std::int64_t run) {
  const RunInfo info = store.info(run);
  share_logs(store, state, info);
  fs::path file = lock_file_of(state, run);
  const auto shares = [&](std::int64_t earlier) { return link_over(lock_file_of(state, earlier), file); };
  if (std::ranges::none_of(store.runs_with_lock_of(run), shares)) {
    const Lock lock = store.lock(run);
    write_file(file, run_document({info}, {}, &lock));
  }
  return file;
}

}  // namespace matrix
