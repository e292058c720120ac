#pragma once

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
  /// The wheel as a local file, downloaded into the cache if it is missing.
  const LocalWheel& fetch(const Package& package, const Indexes& indexes);

  /// Adds the wheels' names and hashes to a key, downloading those whose hash is not known yet.
  void add_to_key(Key& key, std::string_view label, const Packages& packages, const Indexes& indexes);
  /// Installs exactly these wheels into the environment of `python`. `sharing` says whether their files are
  /// linked to uv's cache or copied.
  void install(const fs::path& python, const Packages& packages, const Indexes& indexes, Sharing sharing,
               const fs::path& log);

 private:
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

}  // namespace matrix
