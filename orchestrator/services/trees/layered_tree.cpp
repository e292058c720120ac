#include "services/trees/layered_tree.hpp"

namespace matrix {
namespace {

constexpr std::string_view whiteout = ".wh.";
constexpr std::string_view opaque_whiteout = ".wh..wh..opq";

}  // namespace

void LayeredTree::add(Part part) {
  const Part& added = parts_.emplace_back(std::move(part));
  const auto place_of = [&](std::string_view path) {
    return added.place ? added.place(path) : path.empty() ? "" : '/' + std::string(path);
  };
  // A whiteout hides only what lower layers hold, wherever it stands in its own.
  for (const Layer::Member& member : added.layer->members()) {
    const std::string name = file_name(member.path);
    if (!name.starts_with(whiteout)) continue;
    const std::string folder = folder_of(place_of(member.path));
    // A layer that has the folder itself takes the place of a link there, and hides nothing behind the link.
    if (!is_folder(folder) || (resolve(folder) != folder && !folder.empty() &&
                               added.layer->find(folder_of(std::string(member.path))) != nullptr))
      continue;
    const std::string real = folder.empty() || resolve(folder) == "/" ? "" : resolve(folder);
    const std::string path = name == opaque_whiteout ? real : real + '/' + name.substr(whiteout.size());
    remove_inside(path);
    if (name != opaque_whiteout) items_.erase(path);
  }
  last_way_ = {};
  for (const Layer::Member& member : added.layer->members()) {
    use_.add({.size = member.size});
    const std::string placed = place_of(member.path);
    if (placed.empty() || file_name(placed).starts_with(whiteout)) continue;
    const std::string path = make_way(placed);
    use_.add_path(path.size());
    Item item{&added, &member};
    if (member.kind == TarEntry::Kind::hard_link) {
      const std::string target = place_of(member.target);
      const std::string folder = resolve(folder_of(target));
      const auto found = items_.find((folder == "/" ? "" : folder) + '/' + file_name(target));
      if (found == items_.end()) continue;
      item = found->second;
    }
    if (member.kind == TarEntry::Kind::folder) item = {};
    if (item.member != nullptr) remove_inside(path);
    if (member.kind != TarEntry::Kind::file || items_.contains(path)) last_way_ = {};
    items_[path] = item;
  }
}

std::string LayeredTree::make_way(const std::string& path) {
  const std::string folder = folder_of(path);
  if (folder != last_way_.first) {
    std::string real;
    for (const std::string& name : split(folder, '/')) {
      if (name.empty()) continue;
      real += '/' + name;
      const Kind kind = look_at(real).kind;
      if (kind == Kind::link && is_folder(real)) {
        real = resolve(real) == "/" ? "" : resolve(real);
      } else if (kind != Kind::folder) {
        use_.add({.path = real});
        items_[real] = {};
      }
    }
    last_way_ = {folder, real};
  }
  return last_way_.second + '/' + file_name(path);
}

// '0' is the character after '/'.
void LayeredTree::remove_inside(const std::string& folder) {
  items_.erase(items_.lower_bound(folder + '/'), items_.lower_bound(folder + '0'));
}

FileTree::Status LayeredTree::look_at(const std::string& path) const {
  const auto found = items_.find(path);
  if (found == items_.end()) return {};
  const Layer::Member* member = found->second.member;
  if (member == nullptr) return {Kind::folder};
  if (member->kind == TarEntry::Kind::symbolic_link) return {Kind::link, 0, std::string(member->target)};
  return {member->kind == TarEntry::Kind::file ? Kind::file : Kind::absent, member->size};
}

Strings LayeredTree::names_in(const std::string& folder) const {
  const std::string start = folder + '/';
  Strings names;
  for (auto item = items_.lower_bound(start); item != items_.end() && item->first.starts_with(start);) {
    const std::size_t slash = item->first.find('/', start.size());
    if (slash == std::string::npos) {
      names.push_back((item++)->first.substr(start.size()));
    } else {
      item = items_.lower_bound(item->first.substr(0, slash) + '0');
    }
  }
  return names;
}

std::string LayeredTree::read_text(const std::string& path) const {
  const Item& item = items_.at(path);
  const Layer::Member* member = item.member;
  if (member->content == Layer::Content::unread && path.ends_with(".py") && item.part->whole)
    member = wholes_.get(item.part, item.part->whole)->find(member->path);
  if (member == nullptr) return {};
  return std::string(member->content == Layer::Content::text ? member->bytes : member->target);
}

Library LayeredTree::read_library(const std::string& path, ReadDepth /*depth*/) const {
  const Item& item = items_.at(path);
  return item.part->layer->library(*item.member, path);
}

}  // namespace matrix
