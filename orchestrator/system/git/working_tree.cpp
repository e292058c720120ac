#include "system/git/working_tree.hpp"

#include <algorithm>

#include "system/git/handles.hpp"

namespace matrix::git {
namespace {

/// What the repository around a folder, if there is one, says of the paths in it.
class Rules {
 public:
  explicit Rules(const fs::path& folder) {
    start();
    git_repository* found = nullptr;
    if (git_repository_open_ext(&found, folder.c_str(), 0, nullptr) != 0) return;
    repository_.reset(found);
    // If the enclosing repository ignores the whole tree, such as an unpacked download, its rules do not
    // apply.
    if (git_repository_is_bare(found) != 0 || (!fs::exists(folder / ".git") && ignores(folder))) {
      repository_.reset();
      return;
    }
    index_ = make("cannot read git's index", git_index_free, git_repository_index, found);
  }

  bool tracks(const fs::path& path, bool is_folder) const {
    if (!index_) return false;
    std::size_t position = 0;
    const std::string name = relative(path);
    return git_index_find(&position, index_.get(), name.c_str()) == 0 ||
           (is_folder && git_index_find_prefix(&position, index_.get(), (name + "/").c_str()) == 0);
  }

  bool ignores(const fs::path& path) const {
    int ignored = 0;
    return repository_ &&
           git_ignore_path_is_ignored(&ignored, repository_.get(), relative(path).c_str()) == 0 &&
           ignored != 0;
  }

 private:
  std::string relative(const fs::path& path) const {
    return path.lexically_relative(git_repository_workdir(repository_.get()));
  }

  Handle<git_repository> repository_{nullptr, git_repository_free};
  Handle<git_index> index_{nullptr, git_index_free};
};

bool is_product(const fs::path& folder) {
  const std::string name = folder.filename();
  return name == "__pycache__" || name == ".matrix" ||
         (folder.parent_path().filename() == "build" && matches_any({"temp.*", "lib.*", "bdist.*"}, name)) ||
         fs::exists(folder / "CMakeCache.txt") || fs::exists(folder / "pyvenv.cfg") ||
         fs::exists(folder / "CACHEDIR.TAG") || fs::exists(folder / "matrix.db") ||
         (fs::exists(folder / "manifest.json") && fs::exists(folder / "SHA256SUMS"));
}

void walk(const fs::path& folder, const Rules& rules, const ExcludeFilter& left_out, WorkingTree& found) {
  for (const auto& entry : fs::directory_iterator(folder)) {
    const fs::path& path = entry.path();
    if (path.filename() == ".git") {
      found.checkouts.push_back(folder);
      continue;
    }
    const bool is_folder = !entry.is_symlink() && entry.is_directory();
    const bool tracked = rules.tracks(path, is_folder);
    if (!tracked && (rules.ignores(path) || (is_folder && is_product(path)) || left_out(path, false)))
      continue;
    if (!is_folder) {
      if (!entry.is_symlink() && !entry.is_regular_file()) continue;
      found.has_untracked = found.has_untracked || !tracked;
      (tracked && left_out(path, true) ? found.withheld : found.files).push_back(path);
    } else if (fs::exists(path / ".git")) {
      walk(path, Rules(path), left_out, found);
    } else {
      walk(path, rules, left_out, found);
    }
  }
}

}  // namespace

WorkingTree list_tree(const fs::path& tree, const ExcludeFilter& left_out) {
  const fs::path top = fs::canonical(tree);
  WorkingTree found;
  walk(top, Rules(top), left_out, found);
  for (Strings* names : {&found.files, &found.withheld, &found.checkouts}) {
    for (std::string& name : *names) name = fs::path(name).lexically_relative(top);
    std::ranges::sort(*names);
  }
  return found;
}

bool is_edited(const fs::path& checkout, const Strings& but_for) {
  const std::string action = "cannot compare " + checkout.string() + " with its commit";
  const auto repository = open(checkout);
  const auto head = make(action, git_object_free, git_revparse_single, repository.get(), "HEAD^{tree}");
  const auto tree = make(action, git_tree_free, git_tree_lookup, repository.get(), git_object_id(head.get()));
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.ignore_submodules = GIT_SUBMODULE_IGNORE_DIRTY;
  const auto diff = make(action, git_diff_free, git_diff_tree_to_workdir_with_index, repository.get(),
                         tree.get(), &options);
  for (std::size_t i = 0; i < git_diff_num_deltas(diff.get()); ++i) {
    if (!contains(but_for, std::string(git_diff_get_delta(diff.get(), i)->new_file.path))) return true;
  }
  return false;
}

}  // namespace matrix::git
