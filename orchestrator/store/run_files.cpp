#include "store/run_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/json.hpp"
#include "system/files/own_path.hpp"

namespace matrix {
namespace {

/// The file that marks a folder of logs as ours. Once the run has ended, it lists the logs.
constexpr const char* log_list = ".matrix-logs";
constexpr std::string_view log_list_opening = "made by matrix\n";

bool has_log_list(const fs::path& logs) {
  return opening_of(logs / log_list, log_list_opening.size()) == log_list_opening && !fs::is_symlink(logs);
}

fs::path own_logs(const fs::path& state, std::int64_t run) {
  return first_usable(fs::absolute(state) / "logs" / std::to_string(run),
                      [](const fs::path& logs) { return is_vacant(logs) || has_log_list(logs); });
}

/// The logs in a run's folder: those of its list, or without a list, the files that are named as logs are.
Strings logs_in(const fs::path& logs) {
  if (!fs::is_directory(fs::symlink_status(logs))) return {};
  const Strings listed = has_log_list(logs) ? lines(read_file(logs / log_list)) : Strings();
  const std::set<std::string> own(listed.begin(), listed.end());
  const std::string ending = "-*-[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f].log";
  Strings names = list_files(logs);
  std::erase_if(names, [&](const std::string& name) {
    if (file_name(name) == log_list) return !has_log_list((logs / name).parent_path());
    if (listed.size() > 1) return !own.contains(name);
    return !matches_any({"torch" + ending, "build" + ending, "cell" + ending}, file_name(name));
  });
  return names;
}

/// A run's saved JSON may have the name of a lock file, but has cells.
bool is_lock_file(const fs::path& file) {
  return opening_of(file, 10) == "{\"schema\":" &&
         contains(opening_of(file), "\n\"cells\": [\n],\n\"lock\": ");
}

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
  if (!has_log_list(logs)) return;
  const Strings names = logs_in(logs);
  write_file(logs / log_list, fmt::format("{}{}\n", log_list_opening, join(names, "\n")));
  const std::vector<std::int64_t> before = store.runs_before(info, Store::remembered_runs);
  for (const std::string& name : names) {
    for (const std::int64_t run : before) {
      const fs::path earlier = logs_of(state, run) / name;
      if (are_equal(earlier, logs / name) && link_over(earlier, logs / name)) break;
    }
  }
}

}  // namespace

fs::path start_logs(const fs::path& state, std::int64_t run) {
  fs::path logs = own_logs(state, run);
  write_file(logs / log_list, log_list_opening);
  return logs;
}

fs::path logs_of(const fs::path& state, std::int64_t run) {
  const fs::path own = own_logs(state, run);
  return is_vacant(own) ? own.parent_path() / std::to_string(run) : own;
}

void remove_logs(const fs::path& state, std::int64_t run) {
  const fs::path logs = logs_of(state, run);
  std::error_code ignored;
  for (const std::string& name : logs_in(logs)) {
    fs::remove(logs / name, ignored);
    // A folder is removed only once it is empty.
    fs::remove((logs / name).parent_path(), ignored);
  }
  if (fs::is_directory(fs::symlink_status(logs))) fs::remove(logs, ignored);
}

fs::path lock_file_of(const fs::path& state, std::int64_t run) {
  return first_usable(fs::absolute(state) / "locks" / fmt::format("{}.json", run),
                      [](const fs::path& file) { return is_vacant(file) || is_lock_file(file); });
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
