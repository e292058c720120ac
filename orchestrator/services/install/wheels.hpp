#pragma once

#include <set>

#include "services/install/link_tree.hpp"
#include "services/resolve/resolver.hpp"

namespace matrix {

/// A wheel on this machine.
struct LocalWheel {
  fs::path path;
  std::string sha256;
  /// The cache entry that has the file, which keeps it from being pruned; empty for a user's own file.
  Entry hold;
};

/// How an install spares the disk.
struct WheelStorage {
  /// The hashes of the `unpacked_key`s of the wheels that uv unpacks into a cache of their own, which can be
  /// removed by itself.
  std::set<std::string> apart;
  /// Whether large wheels may be copied from the user's uv cache. Columns do not share such copies.
  bool copies_from_user = true;
};

/// Downloads wheels and installs them into environments. uv downloads the wheels whose index gives a hash.
/// Other wheels, and nightlies, which soon leave their index, are kept whole in this program's cache.
class Wheels {
 public:
  Wheels(const Toolbox& tools, Resolver& resolver)
      : tools_(tools), resolver_(resolver), pins_(resolver.recorder()) {}

  /// The wheel's hash, if it is known without a download; otherwise empty.
  std::string known_hash(const Package& package) const;
  /// Whether the wheel's file is on this machine, so that `fetch` needs no download.
  bool is_kept(const Package& package) const;
  /// Whether this program downloads the wheel and keeps its file, and does not leave that to uv.
  static bool is_kept_whole(const Package& package);
  /// Whether uv's cache has the wheel unpacked, so that installing it adds only links.
  bool is_unpacked(const Package& package) const;
  /// The wheel as a local file, downloaded into the cache if it is missing.
  const LocalWheel& fetch(const Package& package, const Indexes& indexes);

  /// Adds the wheels' names and hashes to a key, downloading those whose hash is not known yet.
  void add_to_key(Key& key, std::string_view label, const Packages& packages, const Indexes& indexes);
  /// Installs exactly these wheels into the environment of `python`. `sharing` says whether their files are
  /// linked to uv's cache or copied.
  void install(const fs::path& python, const Packages& packages, const Indexes& indexes, Sharing sharing,
               const fs::path& log, const WheelStorage& storage = {});

 private:
  /// Where one call of uv installs wheels, and from which cache.
  struct Destination {
    fs::path python;
    Sharing sharing = Sharing::link;
    fs::path uv_cache;  ///< Empty for the cache that all wheels share.
    fs::path target;    ///< A folder that gets the files in place of the environment; may be empty.
    bool copies_from_user = false;
    bool offline = false;
  };
  void install_at(const Destination& place, const Packages& packages, const Indexes& indexes,
                  const fs::path& log);
  /// Waits until no other install is downloading one of these large wheels into uv's shared cache, and keeps
  /// others from doing so while the result lives. Two calls of uv that start together would each fetch and
  /// store the wheel, unless its server allows caching.
  std::vector<Entry> lock_downloads(const Packages& packages) const;
  /// The file that shows a wheel to be in uv's shared cache. It goes when uv clears that cache.
  fs::path unpacked_mark(const Package& package) const;

  /// The folder of the user's own uv cache, which may have torch and its large libraries already; empty if
  /// there is none to use.
  const std::string& users_cache();

  const Toolbox& tools_;
  Resolver& resolver_;
  LockRecorder& pins_;
  Memo<std::string, LocalWheel> fetched_;
  Memo<int, std::string> users_cache_;
};

/// The key under which the cache keeps a wheel whole.
Key wheel_key(const Package& package);
/// The key of the folder that holds a wheel's own uv cache.
Key unpacked_key(const Package& package);

}  // namespace matrix
