#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "system/cache/key.hpp"
#include "system/cache/lock.hpp"
#include "text/secrets.hpp"

namespace matrix {

/// A complete folder of the cache. The folder is not pruned while a copy of this object lives.
struct Entry {
  fs::path path;
  bool made_now = false;           ///< Whether this call made the folder, and did not find it in the cache.
  std::shared_ptr<FileLock> hold;  ///< The lock that protects the folder.

  /// Throws InfrastructureError if the folder, or any file in it, has been deleted. The folder is then made
  /// anew when it is next wanted. This call lists the whole folder.
  void require_intact() const;
};

/// Stores folders and small text files ("notes") under their keys, for any number of runs at once. A folder
/// is locked, filled, then marked complete, so a half-made folder is never handed out. The root may also hold
/// the user's own files, so only what carries one of our marks is ever deleted.
class Cache {
 public:
  /// The file that marks a folder as complete. It holds the key's transcript, and its access time is the
  /// folder's last use.
  static constexpr std::string_view complete_mark = ".complete";
  /// The file in which `keep_for` lists a folder's owners.
  static constexpr std::string_view keep_mark = ".keep";
  /// The file that lists the owners which want the folder kept before the others.
  static constexpr std::string_view keep_first_mark = ".keep-first";

  /// Whether we made this folder, as a file beside it says.
  static bool is_marked(const fs::path& folder);
  /// Whether a file or folder of the cache is one of our notes or entries. Its name alone proves nothing.
  static bool is_ours(const fs::path& path);
  /// Removes one of our folders, and then its mark. The caller must hold the folder's lock.
  static void remove_marked(const fs::path& folder);

  Cache(const fs::path& root, Secrets secrets);

  const fs::path& root() const { return root_; }

  /// Adds the cache's path to `key`. Use it for a thing that records its own path, as a virtual environment
  /// does, and so breaks when the cache is moved.
  Key with_cache_path(Key key) const { return key.add("cache", root_.string()); }

  /// Returns the key's folder, or nothing if it is missing or incomplete.
  std::optional<Entry> find(const Key& key) const;
  /// Finds the folder, or has `fill` make it in place. If `fill` throws, nothing is kept.
  Entry obtain(const Key& key, const std::function<void(const fs::path&)>& fill) const;
  /// Protects the folder, if the cache has it, from pruning for as long as the file `owner` exists.
  void keep_for(const Key& key, const fs::path& owner, std::string_view mark = keep_mark) const;
  /// Removes the key's folder, unless it is in use or `keep_for` has been called for it.
  void remove(const Key& key) const;
  /// Makes a temporary folder that is removed with the last copy of the Entry. If this process is killed
  /// first, the next `sweep` removes it.
  Entry scratch() const;
  /// Makes a temporary folder whose path is fixed by `key`, after waiting for any other user of that path.
  Entry scratch(const Key& key) const;
  /// Removes the scratch folders of runs that were killed.
  void sweep() const;
  /// The folder for the downloads of "uv" or "conda", which is marked as ours.
  fs::path downloads(std::string_view installer) const;
  /// Each folder that `downloads` has given. It gives another once the user has put a file in the way.
  std::vector<fs::path> all_downloads(std::string_view installer) const;

  /// Returns the text stored under `key`, or nothing if there is none or it is over `max_age` seconds old.
  std::optional<std::string> read_note(const Key& key, std::optional<double> max_age = {}) const;
  void write_note(const Key& key, std::string_view text) const;

  /// Returns one hash of the named files under `folder`. They are read again only if one has been touched.
  std::string content_hash(const fs::path& folder, const Strings& names) const;
  /// Returns the SHA-256 of one file, which is read again only if it has been touched.
  std::string file_hash(const fs::path& file) const;

  /// Records that the thing called `name` was made with this key, for `why_missing`.
  void remember(const std::string& name, const Key& key) const;
  /// Why the thing called `name` is not in the cache: "compiler changed", or "not made before".
  std::string why_missing(const std::string& name, const Key& key) const;

 private:
  Entry hold_scratch(const std::string& name) const;
  fs::path place(const Key& key) const;
  fs::path note_file(const Key& key) const;
  /// Returns the note under `key`, computing and storing it first if it is missing.
  std::string noted(const Key& key, const std::function<std::string()>& compute) const;

  fs::path root_;
  Secrets secrets_;
};

}  // namespace matrix
