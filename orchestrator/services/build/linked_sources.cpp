#include "services/build/linked_sources.hpp"

#include <utility>

#include "model/state.hpp"
#include "services/install/link_tree.hpp"
#include "system/cache/hash.hpp"

namespace matrix {

LinkedSources::LinkedSources(const Cache& cache, fs::path tree, const Strings& files,
                             const git::ExcludeFilter& left_out)
    : tree_(std::move(tree)), top_(tree_) {
  for (const std::string& name : files) {
    std::error_code no_link;
    const fs::path text = fs::read_symlink(tree_ / name, no_link);
    if (no_link || !is_inside((fs::path(name).parent_path() / text).lexically_normal().string(), ".."))
      continue;
    const fs::path target = fs::canonical(tree_ / name, no_link);
    if (no_link) continue;
    while (!is_inside(target.string(), top_.string())) top_ = top_.parent_path();
    links_.push_back({name, target});
  }
  for (Link& link : links_) {
    const fs::path target = std::exchange(link.target, link.target.lexically_relative(top_));
    if (is_inside(target.string(), tree_.string())) continue;
    if (fs::is_regular_file(target)) link.files = {link.target};
    if (fs::is_directory(target)) {
      for (const std::string& name : git::list_tree(target, left_out).files)
        link.files.push_back(link.target / name);
    }
    link.hash = cache.content_hash(top_, link.files);
  }
}

std::string LinkedSources::identity() const {
  std::string text;
  for (const Link& link : links_) text += join({link.name, link.target, link.hash, ""}, "\n");
  return text;
}

void LinkedSources::copy_out(const fs::path& copy) const {
  const fs::path mirror = copy.parent_path() / "linked";
  const fs::path tree = tree_.lexically_relative(top_);
  for (const Link& link : links_) {
    copy_files(top_, link.files, mirror);
    if (!link.files.empty() && sha256_of_files(mirror, link.files) != link.hash)
      throw InfrastructureError(State::error, (top_ / link.target).string() + " changed during the run");
    const bool comes_back = is_inside(link.target.string(), tree.string());
    if (!comes_back && link.files.empty()) fs::create_directories(mirror / link.target);
    fs::remove(copy / link.name);
    fs::create_symlink(comes_back ? copy / link.target.lexically_relative(tree) : mirror / link.target,
                       copy / link.name);
  }
  // A linked file may name its own neighbours, as in `#include "../common/types.h"`.
  for (const Link& link : links_) {
    if (is_inside(link.target.string(), tree.string())) continue;
    for (fs::path folder = link.target; !folder.empty();) {
      folder = folder.parent_path();
      std::error_code ignored;
      for (const auto& entry : fs::directory_iterator(top_ / folder, ignored)) {
        fs::create_symlink(entry.path() == tree_ ? copy : entry.path(),
                           mirror / folder / entry.path().filename(), ignored);
      }
    }
  }
}

}  // namespace matrix
