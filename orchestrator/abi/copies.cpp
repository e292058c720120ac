#include "abi/copies.hpp"

#include <algorithm>
#include <regex>

#include "packages/version.hpp"

namespace matrix {
namespace {

struct Copy {
  std::string family;  ///< The path without the version.
  std::string torch;   ///< "2.6"; empty where no folder inside the package names one.
};

Copy copy_at(const std::string& path, const Strings& roots) {
  static const std::regex folder(
      R"(/(?:[^/]*[-_.])?(?:(?:lib|py)?torch|pt)[-_]?v?((\d)[._]?(\d\d?)(?:[._]\d)?)(?:[^/\d][^/]*)?/)");
  const auto root = std::ranges::find_if(roots, [&](const std::string& one) { return is_inside(path, one); });
  std::smatch found;
  if (root == roots.end() || !std::regex_search(path.begin() + std::ssize(*root), path.end(), found, folder))
    return {};
  return {std::string(path.begin(), found[1].first) + std::string(found[1].second, path.end()),
          found.str(2) + '.' + found.str(3)};
}

}  // namespace

std::vector<ChosenBinary> choose_copies(const Strings& paths, const Evidence& evidence) {
  std::vector<Copy> copies;
  std::map<std::string, Strings> families;
  Strings all;
  for (const std::string& path : paths) {
    const Copy& copy = copies.emplace_back(copy_at(path, evidence.roots));
    if (copy.torch.empty()) continue;
    append_once(families[copy.family], copy.torch);
    append_once(all, copy.torch);
  }
  std::ranges::sort(all, version_less);
  const std::string here = minor_version(evidence.torch.version);
  const bool picks =
      !here.empty() && std::ranges::any_of(families, [](const auto& one) { return one.second.size() > 1; });
  const auto later = std::ranges::upper_bound(all, here, version_less);
  const std::string nearest = !picks ? "" : later == all.begin() ? all.front() : *(later - 1);

  // A package may well fall back on another's copy, and then a probe has shown which.
  const bool fell_back = std::ranges::any_of(
      evidence.loaded, [&](const std::string& path) { return !copy_at(path, evidence.roots).torch.empty(); });
  std::vector<ChosenBinary> chosen;
  for (std::size_t place = 0; place < paths.size(); ++place) {
    const std::string& path = paths[place];
    const std::string& torch = copies[place].torch;
    if (!picks || torch.empty() || contains(evidence.loaded, path) ||
        std::ranges::count(evidence.failed_loads, path, &FailedLoad::path) > 0) {
      chosen.push_back({path});
    } else if (torch == nearest && (torch == here || !fell_back)) {
      chosen.push_back({path, torch == here ? Strings() : all});
    }
  }
  return chosen;
}

}  // namespace matrix
