#pragma once

#include "services/lock/lock_recorder.hpp"
#include "services/tools/toolbox.hpp"
#include "system/git/checkout.hpp"

namespace matrix {

/// The hidden command with which this program runs a git fetch as its own child: `git-fetch MIRROR [WANTED]`.
/// The URL is passed in `fetch_url_variable`, where no process list shows it.
inline constexpr const char* fetch_command = "git-fetch";
inline constexpr const char* fetch_url_variable = "MATRIX_FETCH_URL";

/// Cached mirrors of git repositories. Each mirror is updated at most once a run. A commit that a mirror has
/// can be used by its full id while the server is out of reach.
class Mirrors {
 public:
  Mirrors(const Toolbox& tools, LockRecorder& pins) : tools_(tools), pins_(pins) {}

  /// The full id of the commit that a tag, a branch, or a short or full id names. Throws InfrastructureError.
  std::string pin(const std::string& url, const std::string& ref);
  /// The commit that `ref` names, with its tags.
  git::History history(const std::string& url, const std::string& ref);
  /// Writes the commit's files into a new `folder`. With `submodules`, submodules are written too,
  /// recursively.
  void check_out(const std::string& url, const git::History& history, const fs::path& folder,
                 bool submodules);
  /// The mirror's folder, after fetching the commit if the mirror lacks it.
  fs::path mirror_with(const std::string& url, const std::string& commit);

 private:
  const fs::path& mirror(const std::string& url);
  void fetch(const std::string& url, const std::string& wanted);
  std::string look_up(const std::string& url, const std::string& ref);
  git::History tagged_history(const std::string& url, const std::string& commit);

  const Toolbox& tools_;
  LockRecorder& pins_;
  Memo<std::string, Entry> mirrors_;
  Memo<std::pair<std::string, std::string>, bool> fetched_;
};

}  // namespace matrix
