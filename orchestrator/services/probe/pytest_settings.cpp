#include "services/probe/pytest_settings.hpp"

#include <algorithm>

namespace matrix {
namespace {

/// The files that pytest looks for, each with the text that makes it settings of pytest's.
const StringMap& settings_files() {
  static const StringMap files{{"pytest.ini", ""},
                               {".pytest.ini", ""},
                               {"pytest.toml", ""},
                               {".pytest.toml", ""},
                               {"tox.ini", "[pytest]"},
                               {"setup.cfg", "[tool:pytest]"},
                               {"pyproject.toml", "[tool.pytest"}};
  return files;
}

bool has_settings(const fs::path& folder) {
  return std::ranges::any_of(settings_files(), [&](const auto& file) {
    const fs::path path = folder / file.first;
    return fs::is_regular_file(path) &&
           contains("\n" + read_file(path), file.second.empty() ? "" : "\n" + file.second);
  });
}

/// Whether pytest could take a folder above this one for the project's top.
bool may_be_found_above(fs::path folder) {
  std::error_code ignored;
  while (folder.has_relative_path()) {
    folder = folder.parent_path();
    const auto is_there = [&](const auto& file) { return fs::exists(folder / file.first, ignored); };
    if (std::ranges::any_of(settings_files(), is_there) || fs::exists(folder / "setup.py", ignored))
      return true;
  }
  return false;
}

}  // namespace

void stop_pytest_search_at(const fs::path& folder) { write_file(folder / "pytest.ini", "[pytest]\n"); }

void keep_pytest_inside(const fs::path& source, const fs::path& folder) {
  if (has_settings(source) || !may_be_found_above(source)) return;
  bool project_has_settings = false;
  fs::path inner = source;
  for (const fs::path& part : folder)
    project_has_settings = has_settings(inner /= part) || project_has_settings;
  stop_pytest_search_at(source);
  // The names of tests start from the folder that has the settings.
  if (!project_has_settings) stop_pytest_search_at(source / folder);
}

}  // namespace matrix
