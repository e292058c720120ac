#pragma once

#include "services/lock/lock_recorder.hpp"
#include "services/tools/toolbox.hpp"
#include "system/git/checkout.hpp"

namespace matrix {

/// The hidden command through which this program fetches for itself: `git-fetch MIRROR [WANTED]`, with the
/// URL in the variable below, where no process list shows it.
inline constexpr const char* fetch_command = "git-fetch";
inline constexpr const char* fetch_url_variable = "MATRIX_FETCH_URL";

/// Cached mirrors of git repositories. Each is brought up to date at most once a run, and not at all for a
/// full commit id that it has.
class Mirrors {
 public:
  Mirrors(const Toolbox& tools, LockRecorder& pins) : tools_(tools), pins_(pins) {}

  /// The full id of the commit that a tag, a branch, or a short or full id names. Throws InfrastructureError.
  std::string pin(const std::string& url, const std::string& ref);
  /// That commit with its tags.
  git::History history(const std::string& url, const std::string& ref);
  /// Writes the commit into a new `folder`, with its submodules and theirs.
  void check_out(const std::string& url, const git::History& history, const fs::path& folder,
                 bool submodules);
  /// The mirror's folder, once it has the commit.
  fs::path mirror_with(const std::string& url, const std::string& commit);

 private:
  const fs::path& mirror(const std::string& url);
  void fetch(const std::string& url, const std::string& wanted);
  std::string look_up(const std::string& url, const std::string& ref);

  const Toolbox& tools_;
  LockRecorder& pins_;
  Memo<std::string, Entry> mirrors_;
  Memo<std::pair<std::string, std::string>, bool> fetched_;
};

}  // namespace matrix
