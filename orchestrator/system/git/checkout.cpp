#include "system/git/checkout.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "packages/url.hpp"
#include "system/git/handles.hpp"

namespace matrix::git {
namespace {

/// Each tag's name and id, by the id of its commit.
std::map<std::string, StringMap> tags_by_commit(git_repository* repository) {
  std::map<std::string, StringMap> tags;
  const auto list = make("cannot list the tags", git_reference_iterator_free, git_reference_iterator_glob_new,
                         repository, "refs/tags/*");
  for (git_reference* next = nullptr; git_reference_next(&next, list.get()) == 0;) {
    const Handle<git_reference> tag(next, git_reference_free);
    git_object* peeled = nullptr;
    if (git_reference_target(next) == nullptr || git_reference_peel(&peeled, next, GIT_OBJECT_COMMIT) != 0)
      continue;
    const Handle<git_object> commit(peeled, git_object_free);
    StringMap& names = tags[git_oid_tostr_s(git_object_id(peeled))];
    names.emplace(git_reference_name(next), git_oid_tostr_s(git_reference_target(next)));
  }
  return tags;
}

/// A new repository in `folder` that borrows the objects of `source`, with HEAD at the history's commit.
Handle<git_repository> borrow(const fs::path& source, const std::string& url, const History& history,
                              const fs::path& folder) {
  const std::string action = "cannot check out " + history.commit;
  const auto made = make(action, git_repository_free, git_repository_init, folder.c_str(), 0U);
  // A build that fills in submodules by itself finds those with a relative URL through this.
  if (!url.empty()) check(git_remote_set_url(made.get(), "origin", Url(url).anonymous().c_str()), action);
  write_file(folder / ".git/objects/info/alternates",
             fmt::format("{}objects\n", git_repository_commondir(open(source).get())));
  std::string tags;
  for (const auto& [name, id] : history.tags) tags += fmt::format("{} {}\n", id, name);
  write_file(folder / ".git/packed-refs", tags);
  if (!history.shallow.empty()) write_file(folder / ".git/shallow", join(history.shallow, "\n") + "\n");
  write_file(folder / ".git/HEAD", history.commit + "\n");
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

std::vector<const git_index_entry*> entries_of(git_index* index) {
  std::vector<const git_index_entry*> entries(git_index_entrycount(index));
  for (std::size_t i = 0; i < entries.size(); ++i) entries[i] = git_index_get_byindex(index, i);
  return entries;
}

/// Puts these paths back as HEAD has them, in the index and on disk.
void restore(git_repository* repository, Strings paths, const std::string& action) {
  std::vector<char*> pointers;
  for (std::string& path : paths) pointers.push_back(path.data());
  git_checkout_options options;
  git_checkout_options_init(&options, GIT_CHECKOUT_OPTIONS_VERSION);
  options.checkout_strategy = GIT_CHECKOUT_FORCE | GIT_CHECKOUT_DISABLE_PATHSPEC_MATCH;
  options.paths = {pointers.data(), pointers.size()};
  const auto head = make(action, git_object_free, git_revparse_single, repository, "HEAD");
  check(git_reset_default(repository, head.get(), &options.paths), action);
  check(git_checkout_head(repository, &options), action);
}

}  // namespace

std::string History::text() const {
  std::string all = commit;
  for (const auto& [name, id] : tags) all += fmt::format("\n{} {}", id, name);
  for (const std::string& id : shallow) all += "\nshallow " + id;
  return all;
}

History history_of(const fs::path& repository, const std::string& commit) {
  const std::string action = "cannot read the history of " + commit;
  const auto opened = open(repository);
  History history{commit};
  const fs::path shallow = fs::path(git_repository_commondir(opened.get())) / "shallow";
  if (fs::exists(shallow)) history.shallow = lines(read_file(shallow));

  // libgit2's own walk fails where a shallow clone ends.
  auto unmet = tags_by_commit(opened.get());
  std::unordered_set<std::string> seen;
  for (Strings ahead{commit}; !ahead.empty() && !unmet.empty();) {
    const std::string next = std::move(ahead.back());
    ahead.pop_back();
    if (auto met = unmet.extract(next)) history.tags.merge(met.mapped());
    if (contains(history.shallow, next)) continue;
    git_oid id;
    check(git_oid_fromstr(&id, next.c_str()), action);
    const auto read = make(action, git_commit_free, git_commit_lookup, opened.get(), &id);
    for (unsigned i = 0; i < git_commit_parentcount(read.get()); ++i) {
      const auto [parent, is_new] = seen.emplace(git_oid_tostr_s(git_commit_parent_id(read.get(), i)));
      if (is_new) ahead.push_back(*parent);
    }
  }
  return history;
}

std::vector<Submodule> check_out(const fs::path& mirror, const std::string& url, const History& history,
                                 const fs::path& folder) {
  const std::string& commit = history.commit;
  const auto repository = borrow(mirror, url, history, folder);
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

std::string staged_names(const fs::path& tree) {
  const auto repository = open(tree);
  const auto index = make("cannot read git's index", git_index_free, git_repository_index, repository.get());
  std::string names;
  for (const git_index_entry* entry : entries_of(index.get())) {
    names += fmt::format("{} {}\n", entry->path,
                         entry->mode == GIT_FILEMODE_COMMIT ? git_oid_tostr_s(&entry->id) : "");
  }
  return names;
}

void copy_history(const fs::path& tree, const History& history, Strings as_committed, const fs::path& copy) {
  const std::string action = "cannot copy the history of " + tree.string();
  const auto original = open(tree);
  const auto theirs = make(action, git_config_free, git_repository_config_snapshot, original.get());
  const auto setting = [&](const char* name) -> std::string {
    const char* value = nullptr;
    return git_config_get_string(&value, theirs.get(), name) == 0 ? value : "";
  };
  const auto repository = borrow(tree, setting("remote.origin.url"), history, copy);
  const auto ours = make(action, git_config_free, git_repository_config, repository.get());
  // These decide whether a file counts as changed.
  for (const char* name : {"core.filemode", "core.symlinks", "core.autocrlf", "core.eol"}) {
    if (!setting(name).empty()) check(git_config_set_string(ours.get(), name, setting(name).c_str()), action);
  }
  const fs::path staged = fs::path(git_repository_path(original.get())) / "index";
  if (fs::exists(staged)) write_file(copy / ".git/index", read_file(staged));

  const auto index = make(action, git_index_free, git_repository_index, repository.get());
  // Without its empty folder, a submodule that was never filled in counts as deleted.
  for (const git_index_entry* entry : entries_of(index.get())) {
    if (entry->mode == GIT_FILEMODE_COMMIT && fs::is_directory(tree / entry->path))
      fs::create_directories(copy / entry->path);
  }
  if (!as_committed.empty()) restore(repository.get(), std::move(as_committed), action);

  // The copies have other times and inodes, which `git diff-index` takes for changes until the index knows.
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.flags = GIT_DIFF_UPDATE_INDEX | GIT_DIFF_IGNORE_SUBMODULES;
  make(action, git_diff_free, git_diff_index_to_workdir, repository.get(), index.get(), &options);
}

}  // namespace matrix::git
