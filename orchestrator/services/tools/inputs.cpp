#include "services/tools/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <set>

#include "system/cache/hash.hpp"

namespace matrix {
namespace {

// A record is a series of entries that each end in a zero byte. An entry starts with one of these letters.
constexpr char unknown_entry = '?';    // Then the reason.
constexpr char variables_entry = 'v';  // Then a hash of the variables.
constexpr char program_entry = 'p';    // Then a name, a slash, and the program that PATH gives for the name.
constexpr char file_entry = 'f';       // Then a hash of the stamp, a hash of the content, and the path.

constexpr std::size_t short_hash_length = 20;
/// Once this many bytes of one record are hashed, further files go by their stamps alone.
constexpr std::uintmax_t hashed_bytes_limit = 2'000'000'000;

std::string short_hash(std::string_view text) { return sha256(text).substr(0, short_hash_length); }

/// A hash of a file's rights and bytes, which holds after a `touch` or on another machine. Empty if the path
/// is no readable file, or the file has more bytes than are left of the budget.
std::string content_of(const Cache& cache, const std::string& path, std::uintmax_t& budget) {
  constexpr std::uintmax_t quicker_than_a_note = 200'000;
  try {
    const fs::file_status status = fs::symlink_status(path);
    const std::uintmax_t size = fs::is_regular_file(status) ? fs::file_size(path) : UINTMAX_MAX;
    if (size > budget) return {};
    budget -= size;
    return short_hash(fmt::format("{} {}", static_cast<int>(status.permissions()),
                                  size < quicker_than_a_note ? sha256_of_file(path) : cache.file_hash(path)));
  } catch (const fs::filesystem_error&) {
    return {};
  }
}

/// A hash of the user's variables that reach the work, less those that differ between any two logins or
/// that only lead to the network. PATH counts by the programs that it gives.
std::string variables_hash(const Toolbox& tools) {
  Key key("notes", 1);
  for (const auto& [name, value] : tools.scrubbed) {
    if (matches_any({"HOME", "LANG", "LC_*", "TZ", "XDG_*_HOME", "CUDA_HOME", "OPENBLAS_*"}, name))
      key.add(name, value);
  }
  return key.hash();
}

std::string program_on_path(const Toolbox& tools, const std::string& name) {
  std::error_code absent;
  return name + "/" + fs::canonical(find_program(name, tools.scrubbed.at("PATH")), absent).string();
}

std::string without_links(const fs::path& path) {
  std::error_code unreadable;
  const std::string resolved = fs::weakly_canonical(path, unreadable);
  return resolved.ends_with('/') ? resolved.substr(0, resolved.size() - 1) : resolved;
}

/// The start of `path` that names an item of `folder`.
std::string one_below(const std::string& folder, const std::string& path) {
  return path.substr(0, path.find('/', folder.size() + 1));
}

/// The first name in an absent path that does not exist, with the folders before it.
fs::path first_absent(fs::path path) {
  while (path.has_relative_path() && file_stamp(path.parent_path()) == absent_stamp)
    path = path.parent_path();
  return path;
}

/// Whether the path belongs to the kernel, to the GPU's driver, or to the services that tell users' names.
bool is_system_state(const std::string& path) {
  static const Strings folders{"/proc",
                               "/sys",
                               "/dev",
                               "/run/nvidia-persistenced",
                               "/run/nvidia-fabricmanager",
                               "/run/nscd",
                               "/run/nslcd",
                               "/run/samba",
                               "/run/systemd",
                               "/var/lib/sss",
                               "/var/lib/samba"};
  return !is_inside(path, "/dev/shm") &&
         std::ranges::any_of(folders, [&](const std::string& folder) { return is_inside(path, folder); });
}

/// Whether a tool keeps the file for itself, and gives the same result without it. Python and the GPU's
/// driver check compiled code against its source, and uv's lock files are empty.
bool is_by_product(const std::string& path) {
  return contains_any(path + "/", {"/__pycache__/", "/.nv/"}) || matches("uv-*.lock", file_name(path));
}

}  // namespace

FileTrace start_trace(const Toolbox& tools, Strings ignored) {
  const std::string root = tools.cache.root();
  ignored.push_back(own_program());
  // Each of the cache's folders may be a link to another disk.
  Strings elsewhere;
  std::error_code absent;
  for (const auto& item : fs::directory_iterator(root, absent)) {
    if (item.is_symlink()) (Cache::is_marked(item) ? ignored : elsewhere).push_back(item.path());
  }
  for (Strings* paths : {&ignored, &elsewhere}) std::ranges::transform(*paths, paths->begin(), without_links);
  std::erase(ignored, "");

  return {.ignores = [=, marked = std::set<std::string>()](const std::string& path) mutable {
    // The cache's folders may also hold files of the user's.
    const auto is_in_entry_of = [&](const std::string& folder) {
      if (!is_inside(path, folder)) return false;
      const std::string entry = one_below(folder, path);
      return marked.contains(entry) || (Cache::is_marked(entry) && marked.insert(entry).second);
    };
    // The folders above the cache's entries exist wherever the cache is moved to.
    const auto is_above = [&](const std::string& folder) {
      return !path.ends_with('/') && is_inside(folder, path);
    };
    const auto is_below = [&](const std::string& folder) { return is_inside(path, folder); };
    if (is_inside(path, root)) {
      const std::string folder = one_below(root, path);
      if (is_in_entry_of(folder) || is_in_entry_of(root) ||
          (path == folder && file_stamp(path) == folder_stamp))
        return true;
    }
    return std::ranges::any_of(ignored, is_below) || std::ranges::any_of(ignored, is_above) ||
           is_above(root) || std::ranges::any_of(elsewhere, is_in_entry_of) ||
           std::ranges::any_of(elsewhere, is_above) || is_system_state(path);
  }};
}

Inputs::Inputs(const Toolbox& tools, const FileTrace& trace) {
  if (!trace.incomplete.empty()) {
    add_entry(unknown_entry, trace.incomplete);
    return;
  }
  std::set<std::string> on_path;
  for (const std::string& folder : split(tools.scrubbed.at("PATH"), ':'))
    on_path.insert(without_links(folder));
  std::set<std::string> programs;
  StringMap stamps;
  for (const auto& [path, file] : trace.files) {
    if (!file.read || is_by_product(path)) continue;
    const std::string stamp = file_stamp(path);
    // The listing of a folder that the work made and removed again is no input.
    if (path.ends_with('/') && stamp == absent_stamp) continue;
    if (stamp != file.stamp || stamp == channel_stamp) {
      *this = unknown(stamp == channel_stamp ? "it used the pipe or socket " + path
                                             : path + " changed while it ran");
      return;
    }
    if (!path.ends_with('/') && on_path.contains(fs::path(path).parent_path()))
      programs.insert(file_name(path));
    stamps[stamp == absent_stamp ? first_absent(path).string() : path] = stamp;
  }
  add_entry(variables_entry, variables_hash(tools));
  for (const std::string& name : programs) add_entry(program_entry, program_on_path(tools, name));
  std::uintmax_t budget = hashed_bytes_limit;
  for (const auto& [path, stamp] : stamps) {
    std::string content = content_of(tools.cache, path, budget);
    if (!content.empty() && file_stamp(path) != stamp) content.clear();
    add_entry(file_entry, fmt::format("{}{:{}}{}", short_hash(stamp), content, short_hash_length, path));
  }
}

Inputs Inputs::unknown(const std::string& reason) {
  Inputs inputs;
  inputs.add_entry(unknown_entry, reason);
  return inputs;
}

void Inputs::add_entry(char kind, const std::string& entry) {
  text_.append(1, kind).append(entry).append(1, '\0');
}

std::string Inputs::why_unknown() const {
  for (const std::string& entry : split(text_, '\0')) {
    if (entry.starts_with(unknown_entry)) return entry.substr(1);
  }
  return {};
}

std::string Inputs::why_stale(const Toolbox& tools) const {
  std::uintmax_t budget = UINTMAX_MAX;
  for (const std::string& whole : split(text_, '\0')) {
    if (whole.empty()) continue;
    const std::string entry = whole.substr(1);
    if (whole[0] == variables_entry) {
      if (entry != variables_hash(tools)) return "the user's variables changed";
    } else if (whole[0] == program_entry) {
      const std::string name = entry.substr(0, entry.find('/'));
      if (entry != program_on_path(tools, name)) return fmt::format("the {} on PATH changed", name);
    } else if (whole[0] == file_entry && entry.size() > 2 * short_hash_length) {
      const std::string path = entry.substr(2 * short_hash_length);
      if (entry.starts_with(short_hash(file_stamp(path)))) continue;
      const std::string content = trim(entry.substr(short_hash_length, short_hash_length));
      if (content.empty() || content != content_of(tools.cache, path, budget)) return path + " changed";
    } else {
      return "its inputs are not known, since " + entry;
    }
  }
  return {};
}

const std::string& why_untraceable(const Toolbox& tools) {
  static const std::string reason = [&]() -> std::string {
    FileTrace trace = start_trace(tools);
    try {
      if (tools.runner.run({.words = {"/bin/sh", "-c", ":"}, .trace = &trace}).ok() && !trace.files.empty())
        return {};
    } catch (const InfrastructureError&) {
      return "this system does not let a process trace its children";
    }
    return "this system does not show a tracer which files a process uses";
  }();
  return reason;
}

Inputs inputs_of(const Toolbox& tools, const std::function<void(FileTrace*)>& work) {
  std::string why_untraced = why_untraceable(tools);
  try {
    if (why_untraced.empty()) {
      FileTrace trace = start_trace(tools);
      work(&trace);
      return {tools, trace};
    }
  } catch (const TraceStopped& stop) {
    why_untraced = stop.what();
  }
  work(nullptr);
  return Inputs::unknown(why_untraced);
}

std::optional<NotedResult> NotedResult::read(const Cache& cache, const Key& key) {
  const std::string note = cache.read_note(key).value_or("");
  const std::size_t end = note.rfind('\0');
  if (end == std::string::npos) return std::nullopt;
  return NotedResult{note.substr(end + 1), Inputs(note.substr(0, end + 1))};
}

void NotedResult::write(const Cache& cache, const Key& key) const {
  cache.write_note(key, inputs.text() + text);
}

std::string run_id(const Toolbox& tools) {
  static const std::string own = fmt::format("{:08x}{:08x}", std::random_device()(), std::random_device()());
  return lookup(tools.own, run_id_variable, own);
}

}  // namespace matrix
