#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "system/cache/key.hpp"
#include "system/cache/lock.hpp"
#include "text/secrets.hpp"

namespace matrix {

/// A complete folder of the cache. While a copy of this lives, nothing prunes the folder.
struct Entry {
  fs::path path;
  bool made_now = false;
  std::shared_ptr<FileLock> hold;

  /// Throws an `error` InfrastructureError if the folder, or any file of it, has been deleted. It is then
  /// made anew when it is next wanted. This reads every name in it.
  void require_whole() const;
};

/// Folders and notes, named by their keys and shared by any number of runs at once. A folder is locked,
/// filled, then marked complete: one that was left half made is never handed out. The root may also hold the
/// user's own files, so nothing is ever deleted that does not carry a mark of ours.
class Cache {
 public:
  /// The mark of a complete folder. It holds the key's transcript, and its access time is that of the last
  /// use.
  static constexpr std::string_view complete_mark = ".complete";
  /// The file in which `keep_for` lists a folder's owners.
  static constexpr std::string_view keep_mark = ".keep";
  /// The extension of a note's file, which marks it as ours.
  static constexpr std::string_view note_extension = ".matrix-note";

  /// Whether we made this folder, as a file beside it says.
  static bool is_marked(const fs::path& folder);

  Cache(const fs::path& root, Secrets secrets);

  const fs::path& root() const { return root_; }

  /// The key for a thing that holds its own path, as an environment does, and is of no use in a moved cache.
  Key anchored(Key key) const { return key.add("cache", root_.string()); }

  std::optional<Entry> find(const Key& key) const;
  /// Finds the folder, or has `fill` make it in place. If `fill` throws, nothing is kept.
  Entry obtain(const Key& key, const std::function<void(const fs::path&)>& fill) const;
  /// Protects the folder, if the cache has it, from pruning for as long as the file `owner` exists.
  void keep_for(const Key& key, const fs::path& owner) const;
  /// A folder that is removed with its last copy; if we are killed first, by the next `sweep`.
  Entry scratch() const;
  /// The same at a path that is always that of this key. It waits for whoever has it.
  Entry scratch(const Key& key) const;
  /// Removes the scratch folders of runs that were killed.
  void sweep() const;
  /// The folder for the downloads of "uv" or "conda". It is marked as ours unless it was there already.
  fs::path downloads(std::string_view installer) const;

  /// A note is one small file. With `max_age`, one that was written more seconds ago is not found.
  std::optional<std::string> read_note(const Key& key, std::optional<double> max_age = {}) const;
  void write_note(const Key& key, std::string_view text) const;

  /// The hash of the named files under `folder`, read again only when one of them has been touched.
  std::string content_hash(const fs::path& folder, const Strings& names) const;
  /// The SHA-256 of one file, likewise.
  std::string file_hash(const fs::path& file) const;

  /// Remembers that the thing called `name` was made with this key.
  void remember(const std::string& name, const Key& key) const;
  /// Why the thing called `name` is not in the cache: "compiler changed", or "not made before".
  std::string why_missing(const std::string& name, const Key& key) const;

 private:
  Entry hold_scratch(const std::string& name) const;
  fs::path place(const Key& key) const { return root_ / key.kind() / key.hash(); }
  fs::path note_file(const Key& key) const { return place(key).concat(note_extension); }
  std::string noted(const Key& key, const std::function<std::string()>& compute) const;

  fs::path root_;
  Secrets secrets_;
};

}  // namespace matrix
