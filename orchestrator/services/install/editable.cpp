#include "services/install/editable.hpp"

#include <algorithm>

#include "services/install/link_tree.hpp"

namespace matrix {
namespace {

/// The project folder that an installer recorded for an editable install (PEP 610); empty for any other.
std::string editable_project(const fs::path& metadata) {
  const fs::path file = metadata / "direct_url.json";
  const std::string text = fs::exists(file) ? replace_all(read_file(file), " ", "") : "";
  const std::string_view lead = R"("url":")";
  const std::size_t start = text.find(lead);
  if (start == std::string::npos || !contains(text, R"("editable":true)")) return {};
  return Url(split(text.substr(start + lead.size()), '"').at(0)).path();
}

Strings paths_named_by(const fs::directory_entry& entry) {
  if (entry.is_symlink() && entry.is_directory()) return {fs::read_symlink(entry)};
  if (entry.path().extension() == ".dist-info") return {editable_project(entry)};
  return entry.path().extension() == ".pth" && entry.is_regular_file() ? lines(read_file(entry)) : Strings();
}

/// Copies a folder, with links in place of what is large and holds no package: history, other environments,
/// caches and CMake's build trees.
void copy_project(const fs::path& source, const fs::path& target, const fs::path& cache) {
  fs::create_directories(target);
  for (const auto& entry : fs::directory_iterator(source)) {
    const fs::path name = entry.path().filename();
    const auto has = [&](const char* mark) { return fs::exists(entry.path() / mark); };
    if (entry.is_symlink() || entry.is_regular_file()) {
      copy_files(source, {name}, target);
    } else if (!entry.is_directory() || name == ".git" || entry.path() == cache || has("pyvenv.cfg") ||
               has("CACHEDIR.TAG") || has("CMakeCache.txt")) {
      fs::create_symlink(entry, target / name);
    } else {
      copy_project(entry, target / name, cache);
    }
  }
}

/// Replaces `folder` where a line or a quoted string starts with it.
std::string with_folder_replaced(std::string text, const std::string& folder, const std::string& copy) {
  text = "\n" + text + "\n";
  for (const std::string quote : {"\n", "'", "\""}) {
    for (const std::string& end : {quote, std::string("/")})
      text = replace_all(std::move(text), join({quote, folder, end}, ""), join({quote, copy, end}, ""));
  }
  return text.substr(1, text.size() - 2);
}

}  // namespace

Strings editable_folders(const ReadyColumn& column) {
  Strings named{fs::path(column.torch.folder).parent_path()};
  for (const auto& entry : fs::directory_iterator(column.python.site_packages))
    append(named, paths_named_by(entry));
  std::ranges::sort(named);
  Strings folders;
  for (std::string& path : named) {
    while (path.ends_with('/')) path.pop_back();
    std::error_code absent;
    const auto holds = [&](const std::string& outer) { return is_inside(path, outer); };
    if (path.starts_with('/') && fs::is_directory(path, absent) && !holds(column.python.prefix) &&
        std::ranges::none_of(folders, holds))
      folders.push_back(path);
  }
  return folders;
}

void copy_editable_folders(const Strings& folders, const fs::path& copies, const fs::path& site_packages,
                           const fs::path& cache) {
  const std::vector<fs::directory_entry> entries(fs::directory_iterator(site_packages), {});
  for (const std::string& folder : folders) {
    const fs::path real = fs::canonical(folder);
    const std::string copy = copies / real.relative_path();
    if (!fs::exists(copy)) copy_project(real, copy, cache);
    for (const auto& entry : entries) {
      if (fs::is_symlink(entry.path())) {
        const std::string target = with_folder_replaced(fs::read_symlink(entry), folder, copy);
        fs::remove(entry);
        fs::create_symlink(target, entry);
      } else if (matches_any({"*.pth", "*.egg-link", "*editable*.py"}, entry.path().filename())) {
        write_file(entry, with_folder_replaced(read_file(entry), folder, copy));
      }
    }
  }
}

}  // namespace matrix
