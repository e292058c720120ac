#include "services/build/pure_wheel.hpp"

#include <algorithm>

#include "system/binary/archive.hpp"

namespace matrix {
namespace {

bool names_python_version(const fs::path& script) {
  return fs::is_regular_file(script) &&
         contains_any(read_file(script), {"version_info", "sys.version", "hexversion", "python_version(",
                                          "python_version_tuple", "sysconfig", "sys.implementation"});
}

}  // namespace

bool has_compiled_sources(const fs::path& source) {
  return std::ranges::any_of(list_files(source), [](const std::string& name) {
    return matches_any({"*.c", "*.cc", "*.cpp", "*.cxx", "*.cu", "*.hip", "*.pyx", "*.rs", "*.[fF]90",
                        "*CMakeLists.txt", "*meson.build"},
                       name) &&
           !matches_any({"test/*", "tests/*", "example/*", "examples/*", "doc/*", "docs/*", ".git/*"}, name);
  });
}

bool asks_for_python_version(const fs::path& project) {
  std::error_code absent;
  return std::ranges::any_of(fs::directory_iterator(project, absent), [](const fs::directory_entry& entry) {
    return entry.path().extension() == ".py" && names_python_version(entry);
  });
}

bool is_import_that_asks_for_python(const fs::path& path, const fs::path& source) {
  if (path.extension() != ".pyc" || !is_inside(path.string(), source.string())) return false;
  return names_python_version(path.parent_path().parent_path() / path.stem().replace_extension(".py"));
}

bool tells_of_torch(const std::string& path, const std::string& site_packages,
                    const std::string& torch_folder) {
  if (is_inside(path, torch_folder)) return true;
  // pkg_resources takes each package's version from the name of a folder, and opens no file for it.
  static const Strings names{"/torch-*-info/METADATA",
                             "/torch-*-info/PKG-INFO",
                             "/pkg_resources/__init__.py",
                             "/torchgen/*",
                             "/functorch/*",
                             "/triton/*",
                             "/nvidia/*"};
  return is_inside(path, site_packages) && matches_any(names, path.substr(site_packages.size()));
}

bool is_pure_wheel(const fs::path& wheel) {
  if (!matches("*[-.]py3-none-any.whl", wheel.filename())) return false;
  const Archive archive(wheel);
  return std::ranges::none_of(archive.members(), [](const Archive::Member& member) {
    return matches_any({"*.so", "*.so.*", "*.pyc"}, member.name);
  });
}

}  // namespace matrix
