#include "imports/python_files.hpp"

#include <algorithm>
#include <tuple>

#include "packages/requirement.hpp"

namespace matrix::imports {
namespace {

bool is_compiled(std::string_view path) {
  return path.ends_with(".so") || path.ends_with(".pyd") || path.ends_with(".pyc");
}

}  // namespace

PythonFiles::PythonFiles(Strings paths, Parser parse) : paths_(std::move(paths)), parse_(std::move(parse)) {
  std::erase_if(paths_, [](const std::string& path) { return !is_module_file(path); });
  std::ranges::sort(paths_);
  for (const std::string& entry : list("")) {
    const std::string name = entry.substr(0, entry.ends_with('/') ? entry.size() - 1 : entry.find('.'));
    if (is_identifier(name)) append_once(top_level_, name);
  }
}

bool PythonFiles::is_module_file(std::string_view path) {
  return (path.ends_with(".py") || is_compiled(path)) && !contains(path, "__pycache__/");
}

std::string PythonFiles::module_of(std::string_view path) {
  Strings parts = split(path, '/');
  if (parts.empty()) return {};
  parts.back().resize(std::min(parts.back().find('.'), parts.back().size()));
  if (parts.back() == "__init__") parts.pop_back();
  return std::ranges::all_of(parts, is_identifier) ? join(parts, ".") : "";
}

std::string PythonFiles::package_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "" : replace_all(std::string(path.substr(0, slash)), "/", ".");
}

std::span<const std::string> PythonFiles::starting_with(const std::string& prefix) const {
  const auto first = std::ranges::lower_bound(paths_, prefix);
  return {first, std::partition_point(first, paths_.end(),
                                      [&](const auto& path) { return path.starts_with(prefix); })};
}

std::optional<ModuleFile> PythonFiles::find(std::string_view module) const {
  using Form = ModuleFile::Form;
  std::string stem(module);
  std::ranges::replace(stem, '.', '/');
  for (const std::string& prefix : {stem + "/__init__.", stem + '.'}) {
    std::optional<ModuleFile> source;
    for (const std::string& path : starting_with(prefix)) {
      if (path.find('/', prefix.size()) != std::string::npos) continue;
      if (is_compiled(path)) return ModuleFile{Form::compiled, path};
      if (path.size() == prefix.size() + 2)
        source = ModuleFile{prefix.ends_with("/__init__.") ? Form::package : Form::source, path};
    }
    if (source) return source;
  }
  if (starting_with(stem + '/').empty()) return std::nullopt;
  return ModuleFile{Form::folder, stem};
}

Strings PythonFiles::list(std::string_view folder) const {
  const std::string prefix = folder.empty() ? "" : std::string(folder) + '/';
  Strings entries;
  for (const std::string& path : starting_with(prefix)) {
    const std::size_t slash = path.find('/', prefix.size());
    std::string entry =
        path.substr(prefix.size(), slash == std::string::npos ? slash : slash + 1 - prefix.size());
    if (entries.empty() || entries.back() != entry) entries.push_back(std::move(entry));
  }
  return entries;
}

std::string PythonFiles::main_module(const std::string& package) const {
  const auto letters = [](std::string_view name) { return replace_all(normal_name(name), "-", ""); };
  const std::string wanted = letters(package);
  std::string best;
  std::tuple<bool, bool, bool, std::size_t> best_rank;
  Strings candidates = top_level_;
  for (std::size_t next = 0; next < candidates.size(); ++next) {
    const std::string module = candidates[next];
    const std::optional<ModuleFile> file = find(module);
    if (!file) continue;
    const std::string folder = replace_all(module, ".", "/");
    const std::string own = letters(module);
    // A package such as `pyannote.audio` lies in a folder that others share.
    if (file->form == ModuleFile::Form::folder || (wanted.starts_with(own) && wanted != own)) {
      for (const std::string& entry : list(folder)) {
        const std::string inner = module_of(folder + '/' + entry.substr(0, entry.find('/')));
        const bool is_shared = file->form == ModuleFile::Form::folder && entry.ends_with('/');
        if (!inner.empty() && inner != module && (is_shared || letters(inner) == wanted))
          append_once(candidates, inner);
      }
    }
    const bool is_aside =
        starts_with_any(module, {"_", "test", "doc", "example", "benchmark", "script", "setup"});
    const std::tuple rank{own == wanted, file->form != ModuleFile::Form::folder && !is_aside,
                          contains(wanted, own) || contains(own, wanted),
                          starting_with(folder + '/').size() + 1};
    if (rank > best_rank) std::tie(best, best_rank) = std::pair(module, rank);
  }
  return std::get<0>(best_rank) || std::get<1>(best_rank) || std::get<2>(best_rank) ? best : "";
}

PythonFiles::File& PythonFiles::file_at(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  return files_[path];
}

const Syntax& PythonFiles::syntax(const std::string& path) const {
  File& file = file_at(path);
  const std::scoped_lock lock(file.mutex);
  if (!file.syntax) file.syntax = parse_(path);
  return *file.syntax;
}

const ModuleNames& PythonFiles::names(const std::string& path) const {
  File& file = file_at(path);
  const std::scoped_lock lock(file.mutex);
  if (file.names) return *file.names;
  return file.names.emplace(
      ModuleNames::of_source(*(file.syntax ? file.syntax : parse_(path)), module_of(path), package_of(path)));
}

}  // namespace matrix::imports
