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

std::optional<std::string> ancestor(const fs::path& mirror, const std::string& commit,
                                    const std::string& steps) {
  const auto repository = open(mirror);
  git_object* object = nullptr;
  if (git_revparse_single(&object, repository.get(), (commit + steps).c_str()) != 0) return std::nullopt;
  return peel_to_commit(object);
}

}  // namespace matrix::git
