#include "services/install/driver_libraries.hpp"

#include "abi/library_names.hpp"

namespace matrix {

std::optional<DriverLibraries> link_driver_libraries(const Toolbox& tools) {
  StringMap targets;
  for (const std::string& folder : split(lookup(tools.own, "LD_LIBRARY_PATH"), ':')) {
    std::error_code unreadable;
    for (const auto& file : fs::directory_iterator(folder.empty() ? "." : folder, unreadable)) {
      const std::string name = file.path().filename();
      // As for the loader, the first folder that has a name wins.
      if (is_driver_library(name) && file.is_regular_file(unreadable))
        targets.emplace(name, fs::canonical(file.path()));
    }
  }
  if (targets.empty()) return std::nullopt;
  Key key("drivers", 1);
  for (const auto& [name, target] : targets)
    key.add("driver's libraries", Strings{name, target, tools.cache.file_hash(target)});
  const auto fill = [&](const fs::path& folder) {
    for (const auto& [name, target] : targets) fs::create_symlink(target, folder / name);
  };
  return DriverLibraries{tools.cache.obtain(key, fill), key};
}

}  // namespace matrix
