#include "system/git/ancestry.hpp"

#include <algorithm>

#include "system/git/handles.hpp"

namespace matrix::git {
namespace {

git_oid parse_id(const std::string& text) {
  git_oid id;
  check(git_oid_fromstr(&id, text.c_str()), "cannot read " + text);
  return id;
}

Handle<git_commit> look_up(git_repository* repository, const git_oid& id) {
  return make(std::string("cannot read ") + git_oid_tostr_s(&id), git_commit_free, git_commit_lookup,
              repository, &id);
}

Commit describe(git_repository* repository, const std::string& id) {
  const auto commit = look_up(repository, parse_id(id));
  const char* subject = git_commit_summary(commit.get());
  return {id, subject != nullptr ? subject : "", git_commit_time(commit.get())};
}

}  // namespace

Commit read_commit(const fs::path& repository, const std::string& id) {
  return describe(open(repository).get(), id);
}

std::vector<Commit> commits_between(const fs::path& repository, const std::string& old,
                                    const std::string& young) {
  const std::string action = "cannot walk the history of " + young;
  const auto opened = open(repository);
  const auto walk = make(action, git_revwalk_free, git_revwalk_new, opened.get());
  const git_oid first = parse_id(old);
  const git_oid last = parse_id(young);
  check(git_revwalk_sorting(walk.get(), GIT_SORT_TOPOLOGICAL | GIT_SORT_REVERSE), action);
  check(git_revwalk_push(walk.get(), &last), action);
  check(git_revwalk_hide(walk.get(), &first), action);

  // Parents come first, so each descendant of `old` finds its way back already known.
  StringMap way_back{{old, ""}};
  git_oid id;
  int code = 0;
  while ((code = git_revwalk_next(&id, walk.get())) == 0) {
    const auto commit = look_up(opened.get(), id);
    for (unsigned i = 0; i < git_commit_parentcount(commit.get()); ++i) {
      const std::string parent = git_oid_tostr_s(git_commit_parent_id(commit.get(), i));
      if (way_back.contains(parent)) way_back.emplace(git_oid_tostr_s(&id), parent);
    }
  }
  if (code != GIT_ITEROVER) check(code, action);

  std::vector<Commit> commits;
  for (auto step = way_back.find(young); step != way_back.end(); step = way_back.find(step->second))
    commits.push_back(describe(opened.get(), step->first));
  std::ranges::reverse(commits);
  return commits;
}

std::string merge_base(const fs::path& repository, const std::string& one, const std::string& other) {
  const git_oid first = parse_id(one);
  const git_oid second = parse_id(other);
  git_oid base;
  const int code = git_merge_base(&base, open(repository).get(), &first, &second);
  if (code == GIT_ENOTFOUND) return {};
  check(code, "cannot walk the history of " + one);
  return git_oid_tostr_s(&base);
}

}  // namespace matrix::git
