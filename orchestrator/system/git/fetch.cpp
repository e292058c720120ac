#include "system/git/fetch.hpp"

#include <fmt/format.h>
#include <unistd.h>
// Where libgit2 1.8 moved git_error_set_str.
#if __has_include(<git2/sys/errors.h>)
#include <git2/sys/errors.h>
#endif

#include <set>
#include <span>

#include "model/state.hpp"
#include "packages/url.hpp"
#include "system/git/handles.hpp"
#include "system/git/repository.hpp"
#include "text/secrets.hpp"

namespace matrix::git {
namespace {

constexpr unsigned tries = 3;
/// Where a mirror keeps the commits that were fetched by their ids.
constexpr const char* pinned = "refs/pinned/";

struct FetchState {
  const StringMap& variables;
  unsigned timeout = 0;
  Strings tried;
};

/// The token that the user has set aside for this server, and no other's.
std::string token_for(const std::string& url, const StringMap& variables) {
  const std::string origin = Url(url).origin();
  const std::string address = origin.substr(origin.rfind('/') + 1);
  const std::string named = lookup(variables, "MATRIX_GIT_HOST");
  if (!named.empty() && (named == address || named == address.substr(0, address.find(':')))) {
    return lookup(variables, "MATRIX_GIT_TOKEN");
  }
  return origin == "https://github.com" ? lookup(variables, "GITHUB_TOKEN", lookup(variables, "GH_TOKEN"))
                                        : "";
}

/// libgit2 asks again after each refusal, so each way is offered once.
int on_credentials(git_credential** out, const char* url, const char* user, unsigned allowed, void* data) {
  auto& session = *static_cast<FetchState*>(data);
  const auto first_try = [&](unsigned kind, const std::string& way) {
    if ((allowed & kind) == 0 || contains(session.tried, way)) return false;
    session.tried.push_back(way);
    return true;
  };
  const char* name = user != nullptr ? user : "git";
  if (first_try(GIT_CREDENTIAL_USERNAME, "name")) return git_credential_username_new(out, name);
  if (session.variables.contains("SSH_AUTH_SOCK") && first_try(GIT_CREDENTIAL_SSH_KEY, "agent")) {
    return git_credential_ssh_key_from_agent(out, name);
  }
  const std::string token = token_for(url, session.variables);
  if (!token.empty() && first_try(GIT_CREDENTIAL_USERPASS_PLAINTEXT, "token")) {
    return git_credential_userpass_plaintext_new(out, user != nullptr ? user : "x-access-token",
                                                 token.c_str());
  }
  // "https://TOKEN@host": libgit2 itself only tries a user together with a password.
  if (user != nullptr && first_try(GIT_CREDENTIAL_USERPASS_PLAINTEXT, "user as token")) {
    return git_credential_userpass_plaintext_new(out, user, "x-oauth-basic");
  }
  git_error_set_str(GIT_ERROR_NET,
                    (allowed & GIT_CREDENTIAL_SSH_KEY) != 0
                        ? "the server accepts no key of the SSH agent; see ssh-add -l"
                        : "the server wants credentials; set MATRIX_GIT_HOST and MATRIX_GIT_TOKEN");
  return GIT_EAUTH;
}

int still_alive(void* data) {
  alarm(static_cast<FetchState*>(data)->timeout);
  return 0;
}

/// A fetch that was killed leaves half a pack, and lock files that would block every later one.
void remove_leftovers(const fs::path& mirror) {
  for (const std::string& name : list_files(mirror)) {
    if (name.ends_with(".lock") || name.starts_with("objects/pack/pack_git2_")) fs::remove(mirror / name);
  }
}

/// Deletes the references that the remote no longer has. libgit2 does so only after it has written the new
/// ones, which fails if `fix` has become `fix/x`, and only for those that the fetch names by a pattern.
void prune(git_repository* repository, git_remote* remote, const std::string& action) {
  const git_remote_head** heads = nullptr;
  std::size_t count = 0;
  check(git_remote_ls(&heads, &count, remote), action);
  std::set<std::string_view> offered;
  for (const git_remote_head* head : std::span(heads, count)) offered.insert(head->name);
  if (offered.contains("HEAD")) offered.insert(remote_head);
  Strings gone;
  const auto list = make(action, git_reference_iterator_free, git_reference_iterator_new, repository);
  for (const char* name = nullptr; git_reference_next_name(&name, list.get()) == 0;) {
    if (!offered.contains(name) && !std::string_view(name).starts_with(pinned)) gone.emplace_back(name);
  }
  for (const std::string& name : gone) check(git_reference_remove(repository, name.c_str()), action);
}

/// libgit2 would only name an object that it misses.
void refuse_shallow(const std::string& url, const std::string& action) {
  const fs::path folder = url.starts_with("file://") ? url.substr(url.find("//") + 2) : url;
  if (!folder.is_absolute() || !fs::is_directory(folder) ||
      git_repository_is_shallow(open(folder).get()) != 1)
    return;
  throw InfrastructureError(
      State::unavailable,
      action + ": it is a shallow clone; run `git fetch --unshallow` there, or use `path:`");
}

void fetch_once(const fs::path& mirror, const std::string& url, const std::string& wanted,
                const StringMap& variables, int timeout) {
  const std::string action = "cannot fetch " + url;
  refuse_shallow(url, action);
  remove_leftovers(mirror);
  const auto repository = open(mirror);
  const std::string roots = lookup(variables, "GIT_SSL_CAINFO");
  for (const std::string& file : {lookup(variables, "SSL_CERT_FILE"), roots}) {
    if (file.empty()) continue;
    check(git_libgit2_opts(GIT_OPT_SET_SSL_CERT_LOCATIONS, file.c_str(), nullptr), "cannot use " + file);
  }
  // An anonymous remote, no FETCH_HEAD: the URL may hold a password, and stays off the disk.
  const auto remote =
      make(action, git_remote_free, git_remote_create_anonymous, repository.get(), url.c_str());

  FetchState session{variables, static_cast<unsigned>(timeout)};
  git_fetch_options options;
  git_fetch_options_init(&options, GIT_FETCH_OPTIONS_VERSION);
  options.update_fetchhead = 0;
  options.prune = GIT_FETCH_NO_PRUNE;
  options.download_tags = GIT_REMOTE_DOWNLOAD_TAGS_NONE;
  options.proxy_opts.type = GIT_PROXY_AUTO;
  options.callbacks.payload = &session;
  options.callbacks.credentials = on_credentials;
  options.callbacks.transfer_progress = [](const git_indexer_progress*, void* data) {
    return still_alive(data);
  };
  options.callbacks.sideband_progress = [](const char*, int, void* data) { return still_alive(data); };
  options.callbacks.pack_progress = [](int, std::uint32_t, std::uint32_t, void* data) {
    return still_alive(data);
  };
  options.callbacks.update_tips = [](const char*, const git_oid*, const git_oid*, void* data) {
    return still_alive(data);
  };

  Strings specs{"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*",
                fmt::format("+HEAD:{}", remote_head)};
  if (!wanted.empty()) specs = {fmt::format("+{0}:{1}{0}", wanted, is_full_id(wanted) ? pinned : "")};
  std::vector<char*> pointers;
  for (std::string& spec : specs) pointers.push_back(spec.data());
  const git_strarray array{pointers.data(), pointers.size()};

  alarm(std::min(session.timeout, 15U));
  check(
      git_remote_connect(remote.get(), GIT_DIRECTION_FETCH, &options.callbacks, &options.proxy_opts, nullptr),
      action);
  session.tried.clear();
  still_alive(&session);
  prune(repository.get(), remote.get(), action);
  check(git_remote_fetch(remote.get(), &array, &options, nullptr), action);
}

}  // namespace

void fetch(const fs::path& mirror, const std::string& url, const std::string& wanted,
           const StringMap& variables, int timeout) {
  for (unsigned attempt = 1;; ++attempt) {
    try {
      fetch_once(mirror, url, wanted, variables, timeout);
      alarm(0);
      return;
    } catch (const InfrastructureError& trouble) {
      alarm(0);
      if (attempt == tries || !trouble.is_transient()) throw;
      sleep(attempt);
    }
  }
}

}  // namespace matrix::git
