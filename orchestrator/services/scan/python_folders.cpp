#include "services/scan/python_folders.hpp"

#include <algorithm>

#include "services/scan/environment.hpp"
#include "services/scan/python_use.hpp"
#include "system/parser/python_parser.hpp"

namespace matrix {
namespace {

using imports::PythonFiles;

/// Empty if the file cannot be read, since an environment may be in any state.
std::optional<std::string> contents_of(const fs::path& file, std::size_t limit = std::string::npos) {
  try {
    return read_file(file, limit);
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

/// A virtual environment, a build's output or a tool's folder, none of which is the project's own code.
bool is_foreign(const fs::path& folder) {
  std::error_code ignored;
  const std::string name = folder.filename();
  return name.starts_with('.') ||
         matches_any({"build", "dist", "node_modules", "site-packages", "*.egg-info"}, name) ||
         fs::exists(folder / "pyvenv.cfg", ignored) || fs::exists(folder / "conda-meta", ignored);
}

/// The paths of the modules under a folder, from `base`.
Strings paths_under(const fs::path& folder, const fs::path& base) {
  Strings paths;
  std::error_code error;
  for (fs::recursive_directory_iterator item(folder, fs::directory_options::skip_permission_denied, error),
       end;
       !error && item != end; item.increment(error)) {
    std::error_code ignored;
    if (!item->is_directory(ignored)) {
      if (PythonFiles::is_module_file(item->path().native()))
        paths.push_back(item->path().lexically_relative(base));
    } else if (item->path().filename() == "__pycache__" ||
               (!fs::exists(item->path() / "__init__.py", ignored) && is_foreign(item->path()))) {
      item.disable_recursion_pending();
    }
  }
  return paths;
}

PackageFacts read_installed(const fs::path& info) {
  const fs::path folder = info.parent_path();
  const std::string description =
      contents_of(info / (info.extension() == ".egg-info" ? "PKG-INFO" : "METADATA")).value_or("");
  PackageFacts facts{Metadata::parse(description)};
  Strings paths;
  std::uint64_t bytes = 0;
  for (const std::string& line : lines(contents_of(info / "RECORD").value_or(""))) {
    const std::string path = replace_all(line.substr(0, line.find(',')), "\"", "");
    if (!PythonFiles::is_module_file(path) || path.starts_with("..") || path.starts_with("__editable__"))
      continue;
    paths.push_back(path);
    if (path.ends_with(".py"))
      bytes += static_cast<std::uint64_t>(number_after(line.substr(line.rfind(',')), ","));
  }
  for (const std::string& top :
       paths.empty() ? lines(contents_of(info / "top_level.txt").value_or("")) : Strings()) {
    if (imports::is_identifier(top)) append(paths, module_paths(folder / top));
  }
  Strings sources = paths;
  std::erase_if(sources, [](const std::string& path) { return !path.ends_with(".py"); });
  const auto read = [&](const std::string& path) { return contents_of(folder / path).value_or(""); };
  facts.python = {
      .files = python_files_in(folder, std::move(paths)),
      .uses_torch = uses_torch_from_python({facts.metadata, description, std::move(sources), bytes}, read),
      .is_plugin = contains(contents_of(info / "entry_points.txt").value_or(""), "[torch.backends]"),
      .is_published = is_from_wheel(info)};
  for (const std::string& entry : facts.python.files->list(""))
    facts.roots.push_back(folder / entry.substr(0, entry.find('/')));
  return facts;
}

}  // namespace

std::shared_ptr<const PythonFiles> python_files_from(
    Strings paths, std::function<std::optional<std::string>(const std::string& path)> read) {
  return std::make_shared<const PythonFiles>(
      std::move(paths), [read = std::move(read)](const std::string& path) {
        std::optional<std::string> text = read(path);
        if (text && text->size() <= python_file_limit) return parse_python(std::move(*text));
        auto unread = std::make_shared<imports::Syntax>();
        unread->error = text ? "it is larger than " + byte_size(python_file_limit) : "it cannot be read";
        return std::shared_ptr<const imports::Syntax>(unread);
      });
}

std::shared_ptr<const PythonFiles> python_files_in(const fs::path& folder, Strings paths) {
  return python_files_from(std::move(paths), [folder](const std::string& path) {
    return contents_of(folder / path, python_file_limit + 1);
  });
}

Strings module_paths(const fs::path& root) {
  std::error_code ignored;
  if (fs::is_directory(root, ignored)) return paths_under(root, root.parent_path());
  const std::string name = root.filename().string() + (root.has_extension() ? "" : ".py");
  return fs::exists(root.parent_path() / name, ignored) ? Strings{name} : Strings();
}

std::vector<PackageFacts> installed_distributions(const Strings& path) {
  std::vector<PackageFacts> all;
  Strings seen;
  for (const std::string& entry : path) {
    std::error_code error;
    const fs::path folder = fs::canonical(entry, error);
    if (error || contains(seen, folder.string())) continue;
    seen.push_back(folder);
    std::vector<fs::path> infos(fs::directory_iterator(folder, error), {});
    std::ranges::sort(infos);
    for (const fs::path& info : infos) {
      if (info.extension() == ".dist-info" || info.extension() == ".egg-info")
        all.push_back(read_installed(info));
    }
  }
  return all;
}

PackageFacts users_code(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  if (error) throw BadInput("--code: there is no " + path);
  // Modules are named from the folder above the outermost package, or from a project's `src`.
  fs::path folder = fs::is_directory(real) ? real : real.parent_path();
  while (fs::exists(folder / "__init__.py") && folder.has_relative_path()) folder = folder.parent_path();
  Strings paths =
      fs::is_directory(real) ? paths_under(real, folder) : Strings{real.lexically_relative(folder)};
  std::erase_if(paths, [](const std::string& one) { return one == "setup.py"; });
  if (std::ranges::none_of(paths, [](const std::string& one) { return one.ends_with(".py"); }))
    throw BadInput("--code: " + path + " holds no Python file");
  return {.metadata = {path},
          .python = {
              .files = python_files_in(folder, std::move(paths)), .uses_torch = true, .is_users_code = true}};
}

}  // namespace matrix
