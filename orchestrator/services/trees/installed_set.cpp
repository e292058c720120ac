#include "services/trees/installed_set.hpp"

#include <algorithm>

namespace matrix {

const InstalledPackage* InstalledSet::find(const std::string& name) const {
  const auto found = std::ranges::find(
      packages, name, [](const InstalledPackage& one) { return normal_name(one.facts.metadata.name); });
  return found == packages.end() ? nullptr : &*found;
}

Machine InstalledSet::machine_for(Machine stated) const {
  if (!is_system) return stated;
  stated.library_folders = library_folders;
  stated.foreign = false;
  return stated;
}

const Library* InstalledSource::open(const std::string& path) {
  return is_in_tree(path) ? set_->files->library(path) : host_.open(path);
}

bool InstalledSource::exists(const std::string& path) {
  return is_in_tree(path) ? !set_->files->resolve(path).empty() : host_.exists(path);
}

bool InstalledSource::is_in_tree(const std::string& path) const {
  return set_ != nullptr && (set_->is_system || set_->base.has_folder(path));
}

}  // namespace matrix
