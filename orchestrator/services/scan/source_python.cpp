#include "services/scan/source_python.hpp"

#include <algorithm>

#include "services/scan/python_folders.hpp"
#include "services/scan/python_use.hpp"

namespace matrix {
namespace {

/// The folder of the tree whose modules a build installs, with "/" at its end, and the paths of those
/// modules.
std::pair<std::string, Strings> installed_part(const fs::path& tree, const Strings& paths) {
  std::string root;
  Strings tops;
  const auto is_top_list = [](const std::string& path) {
    return path.ends_with("/top_level.txt") && std::ranges::count(path, '/') < 3;
  };
  if (const auto list = std::ranges::find_if(paths, is_top_list); list != paths.end()) {
    root = list->substr(0, list->rfind('/', list->rfind('/') - 1) + 1);
    tops = lines(read_file(tree / *list));
  }
  for (const std::string usual : {"src/", "python/"}) {
    const auto is_module = [&](const std::string& path) {
      return path.starts_with(usual) && path.ends_with("/__init__.py");
    };
    const bool lacks_top = tops.empty() || !fs::exists(tree / root / tops.front());
    if (root.empty() && lacks_top && std::ranges::any_of(paths, is_module)) root = usual;
  }
  Strings modules;
  for (const std::string& path : paths) {
    if (!path.starts_with(root) || !path.ends_with(".py")) continue;
    const std::string module = path.substr(root.size());
    const std::string top = module.substr(0, module.find_first_of("/."));
    if (tops.empty() ? !matches_any({"setup", "conftest", "test*", "doc*", "example*"}, top)
                     : contains(tops, top))
      modules.push_back(module);
  }
  return {root, modules};
}

}  // namespace

PackageFacts read_source_python(const Package& source, const SourceArchive& archive) {
  const fs::path tree = archive.tree();
  const std::string description = archive.text("PKG-INFO");
  PackageFacts facts{archive.metadata()};
  if (facts.metadata.name.empty()) facts.metadata = {source.name, source.version};
  std::string root;
  Strings modules;
  std::tie(root, modules) = installed_part(tree, lines(archive.text("paths")));
  const fs::path folder = tree / root;
  const std::string native = archive.text("native");
  facts.python.uses_torch = !native.empty() || uses_torch_from_python({facts.metadata, description, modules},
                                                                      [&](const std::string& path) {
                                                                        return read_file(folder / path);
                                                                      });
  // The files stay in the cache for as long as they may be read.
  const auto files = python_files_in(folder, std::move(modules));
  facts.python.files = {std::make_shared<std::pair<Entry, decltype(files)>>(archive.kept, files),
                        files.get()};
  facts.python.is_source = true;
  facts.python.native_source = native;
  return facts;
}

}  // namespace matrix
