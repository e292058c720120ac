#include "system/git/repository.hpp"

#include <fmt/format.h>

#include "model/state.hpp"
#include "system/git/handles.hpp"

namespace matrix::git {
namespace {

bool is_hexadecimal(std::string_view text) {
  return text.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

std::optional<std::string> peel_to_commit(git_object* found) {
  const Handle<git_object> object(found, git_object_free);
  const auto commit = make("not a commit", git_object_free, git_object_peel, found, GIT_OBJECT_COMMIT);
  return git_oid_tostr_s(git_object_id(commit.get()));
}

/// A new repository in `folder` that borrows the objects and tags of `source`, with HEAD at `commit`.
Handle<git_repository> borrow(const fs::path& source, const std::string& commit, const fs::path& folder) {
  const std::string action = "cannot check out " + commit;
  const auto origin = open(source);
  make(action, git_repository_free, git_repository_init, folder.c_str(), 0U);
  write_file(folder / ".git/objects/info/alternates",
             fmt::format("{}objects\n", git_repository_commondir(origin.get())));
  std::string tags;
  const auto list =
      make(action, git_reference_iterator_free, git_reference_iterator_glob_new, origin.get(), "refs/tags/*");
  for (const char* name = nullptr; git_reference_next_name(&name, list.get()) == 0;) {
    git_oid id;
    if (git_reference_name_to_id(&id, origin.get(), name) == 0)
      tags += fmt::format("{} {}\n", git_oid_tostr_s(&id), name);
  }
  write_file(folder / ".git/packed-refs", tags);
  write_file(folder / ".git/HEAD", commit + "\n");
  return open(folder);
}

/// A submodule's URL may be relative to its parent's.
std::string absolute_url(std::string base, std::string_view url) {
  if (!url.starts_with("./") && !url.starts_with("../")) return std::string(url);
  if (base.ends_with('/')) base.pop_back();
  char separator = '/';
  while (url.starts_with("./") || url.starts_with("../")) {
    const std::size_t last = base.find_last_of("/:");
    if (url.starts_with("../") && last != std::string::npos) {
      separator = base[last];
      base.resize(last);
    }
    url.remove_prefix(url.find('/') + 1);
  }
  return fmt::format("{}{}{}", base, separator, url);
}

}  // namespace

bool is_full_id(std::string_view ref) { return ref.size() == GIT_OID_HEXSZ && is_hexadecimal(ref); }

void init_mirror(const fs::path& mirror) {
  make("cannot make a mirror", git_repository_free, git_repository_init, mirror.c_str(), 1U);
}

std::optional<std::string> find_commit(const fs::path& mirror, const std::string& ref) {
  const auto repository = open(mirror);
  git_object* object = nullptr;
  git_oid id;
  const std::string plain = ref == "HEAD" ? std::string(remote_head) : ref;
  for (const std::string& name : {"refs/tags/" + ref, "refs/heads/" + ref, plain}) {
    if (is_full_id(ref) || git_reference_name_to_id(&id, repository.get(), name.c_str()) != 0) continue;
    check(git_object_lookup(&object, repository.get(), &id, GIT_OBJECT_ANY), "cannot read " + name);
    return peel_to_commit(object);
  }
  if (ref.size() < GIT_OID_MINPREFIXLEN || git_oid_fromstrn(&id, ref.data(), ref.size()) != 0)
    return std::nullopt;
  const int code = git_object_lookup_prefix(&object, repository.get(), &id, ref.size(), GIT_OBJECT_ANY);
  if (code == GIT_EAMBIGUOUS) {
    throw InfrastructureError(State::unavailable,
                              fmt::format("{} is the start of more than one id; give more digits", ref));
  }
  return code == 0 ? peel_to_commit(object) : std::nullopt;
}

std::vector<Submodule> check_out(const fs::path& mirror, const std::string& url, const std::string& commit,
                                 const fs::path& folder) {
  const auto repository = borrow(mirror, commit, folder);
  git_checkout_options options;
  git_checkout_options_init(&options, GIT_CHECKOUT_OPTIONS_VERSION);
  options.checkout_strategy = GIT_CHECKOUT_FORCE;
  check(git_checkout_head(repository.get(), &options), "cannot check out " + commit);

  std::vector<Submodule> submodules;
  const auto collect = [](git_submodule* module, const char* /*name*/, void* data) {
    const git_oid* id = git_submodule_head_id(module);
    const char* address = git_submodule_url(module);
    if (id != nullptr && address != nullptr) {
      static_cast<std::vector<Submodule>*>(data)->push_back(
          {git_submodule_path(module), address, git_oid_tostr_s(id)});
    }
    return 0;
  };
  check(git_submodule_foreach(repository.get(), collect, &submodules),
        "cannot read the submodules of " + commit);
  for (Submodule& module : submodules) module.url = absolute_url(url, module.url);
  return submodules;
}

std::string head_of(const fs::path& tree) {
  git_oid id;
  if (!fs::exists(tree / ".git") || git_reference_name_to_id(&id, open(tree).get(), "HEAD") != 0) return {};
  return git_oid_tostr_s(&id);
}

void copy_history(const fs::path& tree, const fs::path& copy) {
  const std::string action = "cannot copy the history of " + tree.string();
  const auto repository = borrow(tree, head_of(tree), copy);
  const auto head = make(action, git_object_free, git_revparse_single, repository.get(), "HEAD");
  check(git_reset(repository.get(), head.get(), GIT_RESET_MIXED, nullptr), action);
}

}  // namespace matrix::git
