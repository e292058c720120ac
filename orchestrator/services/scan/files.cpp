#include "services/scan/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "abi/library_names.hpp"
#include "system/binary/formats.hpp"

namespace matrix {
namespace {

/// The folder whose lib/ holds torch's libraries, given that, one of them, or an environment around it.
fs::path find_torch_folder(const fs::path& path) {
  std::vector<fs::path> candidates{path, path / "torch", path.parent_path()};
  if (!fs::is_directory(path)) candidates = {path.parent_path().parent_path()};
  std::error_code ignored;
  for (const auto& item : fs::directory_iterator(path / "lib", ignored)) {
    candidates.insert(candidates.begin(), item.path() / "site-packages/torch");
  }
  for (const fs::path& folder : candidates) {
    if (fs::exists(folder / "lib/libc10.so", ignored) || fs::exists(folder / "lib/c10.dll", ignored))
      return folder;
  }
  throw BadInput(fmt::format("{} is no torch: there is no lib/libc10.so in or beside it", path.string()));
}

void require_library(const fs::path& path) {
  try {
    read_shared_object(path, ReadDepth::without_exports);
  } catch (const BadBinary& error) {
    throw BadInput(error.what());
  }
}

}  // namespace

PackageFacts scan_extension(const fs::path& path) {
  if (!fs::is_directory(path)) require_library(path);
  const fs::path real = fs::canonical(path);
  PackageFacts facts{.roots = {real},
                     .binaries = fs::is_directory(real) ? shared_libraries_in(real) : Strings{real}};
  if (facts.binaries.empty()) throw BadInput(path.string() + " holds no shared library");
  facts.binds_lazily = has_lazy_binding(real);
  return facts;
}

PackageSet scan_torch(const fs::path& path) {
  const fs::path folder = find_torch_folder(path);
  PackageSet set{.torch = {.folder = folder}};
  for (const std::string& library : shared_libraries_in(folder / "lib")) {
    if (!is_loaded_by_torch(library)) continue;
    require_library(library);
    set.torch.libraries.push_back(library);
  }
  if (fs::exists(folder / "version.py")) {
    const std::string text = read_file(folder / "version.py");
    set.torch.version = python_constant(text, "__version__");
    set.torch.cuda = python_constant(text, "cuda");
    set.torch.commit = python_constant(text, "git_version");
  }
  const std::string python = folder.parent_path().parent_path().filename();
  if (matches("python3.*", python)) set.python.version = python.substr(python.find('3'));
  return set;
}

Library read_library(const fs::path& path, const std::string& name) {
  const bool of_torch =
      matches_any({"torch/lib/*", "*/torch/lib/*"}, name) && is_torch_library(file_name(name));
  return Library(
      read_shared_object(path, of_torch ? ReadDepth::without_fingerprint : ReadDepth::whole, name));
}

std::string python_constant(std::string_view source, const std::string& name) {
  for (const std::string& line : lines(source)) {
    const std::size_t quote = line.find_first_of("'\"");
    if (!starts_with_any(line, {name + ' ', name + ':', name + '='}) || quote == std::string::npos) continue;
    return line.substr(quote + 1, line.find(line[quote], quote + 1) - quote - 1);
  }
  return {};
}

bool names_lazy_binding(std::string_view source) {
  const auto names_it = [](std::string_view text) { return contains(text, "RTLD_LAZY"); };
  return names_it(source) && std::ranges::any_of(lines(source), [&](std::string_view line) {
           return names_it(line.substr(0, line.find('#')));
         });
}

bool has_lazy_binding(const fs::path& root) {
  const auto names_it = [](const fs::path& file) {
    std::error_code ignored;
    return file.extension() == ".py" && fs::is_regular_file(file, ignored) &&
           access(file.c_str(), R_OK) == 0 && names_lazy_binding(read_file(file));
  };
  std::error_code error;
  for (fs::recursive_directory_iterator item(root, fs::directory_options::skip_permission_denied, error), end;
       !error && item != end; item.increment(error)) {
    if (names_it(item->path())) return true;
  }
  return names_it(root);
}

Strings shared_libraries_in(const fs::path& folder) {
  Strings paths;
  std::error_code error;
  for (fs::recursive_directory_iterator item(folder, fs::directory_options::skip_permission_denied, error),
       end;
       !error && item != end; item.increment(error)) {
    std::error_code ignored;
    if (is_library_name(item->path()) && item->is_regular_file(ignored)) paths.push_back(item->path());
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace matrix
