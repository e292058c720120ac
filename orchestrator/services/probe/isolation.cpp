#include "services/probe/isolation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "system/files/files.hpp"

namespace matrix {
namespace {

/// "libstdc++" of ".../libstdc++.so.6.0.25".
std::string stem_of(const std::string& path) {
  const std::string name = file_name(path);
  return name.substr(0, name.find(".so"));
}

bool inside_any(const std::string& path, const Strings& folders) {
  return std::ranges::any_of(folders, [&](const std::string& folder) { return is_inside(path, folder); });
}

}  // namespace

void check_isolation(const AllowedFolders& bounds, Evidence& evidence) {
  const std::string torch_file = lookup(evidence.modules, "torch");
  if (!torch_file.empty() && !is_inside(torch_file, evidence.torch.folder)) {
    evidence.misplaced.push_back(fmt::format("torch came from {}, not from the column", torch_file));
  }

  std::set<std::string> torch_libraries;
  for (const std::string& file : evidence.torch.libraries) {
    if (is_inside(file, evidence.torch.folder + "/lib")) torch_libraries.insert(file_name(file));
  }
  for (const std::string& file : evidence.loaded) {
    if (inside_any(file, bounds.own) || is_inside(file, evidence.torch.folder)) continue;
    if (is_inside(file, bounds.cache) || torch_libraries.contains(file_name(file)))
      evidence.borrowed.push_back(file);
  }

  if (bounds.runtime.empty() || !fs::exists(bounds.runtime)) return;
  std::set<std::string> replaced;
  for (const auto& entry : fs::directory_iterator(bounds.runtime)) replaced.insert(stem_of(entry.path()));
  for (const Strings* files : {&evidence.torch.libraries, &evidence.loaded}) {
    for (const std::string& file : *files) {
      // A copy that a package ships is the package's own business.
      if (replaced.contains(stem_of(file)) && !is_inside(file, bounds.runtime) &&
          !is_inside(file, evidence.python.site_packages)) {
        evidence.misplaced.push_back(fmt::format("{} was loaded in place of the runtime's", file));
      }
    }
  }
}

}  // namespace matrix
