#include "services/trees/file_tree.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <ranges>

#include "abi/library_names.hpp"
#include "system/binary/formats.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

/// Linux follows no more links in one path.
constexpr int link_limit = 40;
constexpr std::size_t text_size_limit = 64'000'000;

class FolderTree : public FileTree {
 public:
  explicit FolderTree(const fs::path& root) : root_(fs::canonical(root)) {
    if (root_ == "/") root_.clear();
  }

 protected:
  Status look_at(const std::string& path) const override {
    struct stat seen{};
    if (lstat((root_ + path).c_str(), &seen) != 0) return {};
    std::error_code ignored;
    if (S_ISLNK(seen.st_mode)) return {Kind::link, 0, fs::read_symlink(root_ + path, ignored)};
    if (S_ISREG(seen.st_mode)) return {Kind::file, static_cast<std::uint64_t>(seen.st_size)};
    return {S_ISDIR(seen.st_mode) ? Kind::folder : Kind::absent};
  }

  Strings names_in(const std::string& folder) const override {
    std::error_code error;
    Strings names;
    for (fs::directory_iterator item(root_ + folder + '/', error), end; !error && item != end;
         item.increment(error))
      names.push_back(item->path().filename());
    // What lies in a folder that cannot be listed might have decided the verdict.
    if (error && contains(folder, "-packages"))
      throw fs::filesystem_error("cannot list", root_ + folder, error);
    return names;
  }

  std::string read_text(const std::string& path) const override {
    return read_file(root_ + path, text_size_limit);
  }

  Library read_library(const std::string& path, ReadDepth depth) const override {
    return Library(read_shared_object(root_ + path, depth, path));
  }

 private:
  std::string root_;
};

}  // namespace

std::string FileTree::resolve(const std::string& path) const {
  Strings left = split(path, '/');
  std::ranges::reverse(left);
  std::string real;
  for (int links = 0; !left.empty();) {
    const std::string name = std::move(left.back());
    left.pop_back();
    if (name == "..") real = folder_of(real);
    if (name.empty() || name == "." || name == "..") continue;
    const Status found = look_at(fmt::format("{}/{}", real, name));
    if (found.kind == Kind::absent || (found.kind == Kind::file && !left.empty())) return {};
    if (found.kind != Kind::link) {
      real += '/' + name;
      continue;
    }
    if (++links > link_limit || found.target.empty()) return {};
    if (found.target.starts_with('/')) real.clear();
    const Strings parts = split(found.target, '/');
    left.insert(left.end(), parts.rbegin(), parts.rend());
  }
  return real.empty() ? "/" : real;
}

FileTree::Status FileTree::status(const std::string& path) const {
  const std::string real = resolve(path);
  if (real == "/") return {Kind::folder};
  return real.empty() ? Status() : look_at(real);
}

Strings FileTree::list(const std::string& folder) const {
  if (!is_folder(folder)) return {};
  const std::string real = resolve(folder);
  Strings names = names_in(real == "/" ? "" : real);
  std::ranges::sort(names);
  return names;
}

void FileTree::walk(const std::string& folder,
                    const std::function<bool(const std::string&, const Status&)>& visit) const {
  if (!is_folder(folder)) return;
  const std::string real = resolve(folder) == "/" ? "" : resolve(folder);
  for (Strings waiting{""}; !waiting.empty();) {
    check_interrupt();
    const std::string inner = std::move(waiting.back());
    waiting.pop_back();
    Strings names = names_in(real + inner);
    std::ranges::sort(names);
    for (const std::string& name : names) {
      std::string path = fmt::format("{}/{}", inner, name);
      const Status found = look_at(real + path);
      if (visit(folder + path, found) && found.kind == Kind::folder) waiting.push_back(std::move(path));
    }
  }
}

bool FileTree::has_library_named(const std::string& name) const {
  const auto collect = [this] {
    std::set<std::string> names;
    walk("", [&](const std::string& path, const Status& found) {
      if (is_library_name(path) && (found.kind == Kind::file || is_file(path))) names.insert(file_name(path));
      return path != "/proc" && path != "/sys";
    });
    return names;
  };
  return library_names_.get(0, collect).contains(name);
}

std::string FileTree::text(const std::string& path) const {
  return is_file(path) ? read_text(resolve(path)) : "";
}

const Library* FileTree::library(const std::string& path) const {
  if (!is_file(path)) return nullptr;
  const std::string real = resolve(path);
  return &libraries_.get(real, [&] { return read_library(real, depth_for(file_name(real))); });
}

Library FileTree::imports_of(const std::string& path) const {
  if (!is_file(path)) throw BadBinary(path + " is not there");
  return read_library(resolve(path), ReadDepth::without_exports);
}

std::shared_ptr<const FileTree> tree_of_folder(const fs::path& root) {
  return std::make_shared<FolderTree>(root);
}

ReadDepth depth_for(const std::string& name) {
  return is_torch_library(name) ? ReadDepth::without_fingerprint : ReadDepth::whole;
}

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "" : path.substr(0, slash);
}

}  // namespace matrix
