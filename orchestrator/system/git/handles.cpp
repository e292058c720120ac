#include "system/git/handles.hpp"

#include <fmt/format.h>

#include <array>

#include "model/state.hpp"
#include "text/secrets.hpp"

namespace matrix::git {

void check(int code, const std::string& action) {
  if (code >= 0) return;
  const git_error* error = git_error_last();
  const std::string reason = error != nullptr ? error->message : "failed";
  // libgit2 has one code for all network errors, so only its words tell them apart.
  const int status = number_after(reason, "status code: ");
  const bool lost =
      contains_any(reason, {"early EOF", "unexpected EOF", "onnection reset", "Broken pipe", "stream ended"});
  const ErrorKind other_kind = lost ? ErrorKind::connection_lost : ErrorKind::other;
  throw InfrastructureError(State::error, mask_urls(fmt::format("{}: {}", action, reason)),
                            status != 0 ? ErrorKind::http : other_kind, status);
}

void start() {
  static const int started = [] {
    const int code = git_libgit2_init();
    // CI often mounts a checkout that another user owns, and the matrix file has named it on purpose.
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    // Sparse and partial clones name these. Neither changes what is read here.
    std::array<const char*, 2> extensions{"worktreeconfig", "partialclone"};
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions.data(), extensions.size());
    return code;
  }();
  check(started, "cannot start libgit2");
}

Handle<git_repository> open(const fs::path& path) {
  return make("cannot open the repository " + path.string(), git_repository_free, git_repository_open,
              path.c_str());
}

}  // namespace matrix::git
