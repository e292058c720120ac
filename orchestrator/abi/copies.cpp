#include "abi/copies.hpp"

#include <algorithm>
#include <regex>

#include "packages/version.hpp"

namespace matrix {
namespace {

struct VersionedCopy {
  std::string family;  ///< The path without the version.
  std::string torch;   ///< "2.6" or "2.6.1"; empty where no name inside the package has one.
};

VersionedCopy copy_at(const std::string& path, const Strings& roots) {
  // In a file's name, a number that stands apart, as in ops_torch_32.so, is more likely a width.
  static const std::regex name(
      R"(/(?:[^/]*[-_.])?(?:(?:lib|py)?torch|pt)(?![-_]\d\d[^/]*$)[-_]?v?((\d)[._]?(\d\d?)(?:[._](\d))?)(?!\d))");
  const auto root = std::ranges::find_if(roots, [&](const std::string& one) { return is_inside(path, one); });
  std::smatch found;
  if (root == roots.end() || !std::regex_search(path.begin() + std::ssize(*root), path.end(), found, name))
    return {};
  return {std::string(path.begin(), found[1].first) + std::string(found[1].second, path.end()),
          found.str(2) + '.' + found.str(3) + (found[4].matched ? '.' + found.str(4) : "")};
}

/// Whether there are copies for both 2.1.0 and 2.1.1, say, so that 2.1.2 would need its own.
bool tells_patches_apart(const std::vector<VersionedCopy>& copies) {
  std::map<std::pair<std::string, std::string>, std::string> first;
  return std::ranges::any_of(copies, [&](const VersionedCopy& copy) {
    return !copy.torch.empty() &&
           first.try_emplace({copy.family, minor_version(copy.torch)}, copy.torch).first->second !=
               copy.torch;
  });
}

}  // namespace

bool is_named_for_a_torch(const std::string& path, const Strings& roots) {
  return !copy_at(path, roots).torch.empty();
}

std::vector<ChosenBinary> choose_copies(const Strings& paths, const Strings& roots,
                                        const Evidence& evidence) {
  std::vector<VersionedCopy> copies;
  for (const std::string& path : paths) copies.push_back(copy_at(path, roots));
  const bool by_patch = tells_patches_apart(copies);
  std::map<std::string, Strings> families;
  Strings all;
  for (VersionedCopy& copy : copies) {
    if (copy.torch.empty()) continue;
    if (!by_patch) copy.torch = minor_version(copy.torch);
    append_once(families[copy.family], copy.torch);
    append_once(all, copy.torch);
  }
  std::ranges::sort(all, version_less);
  const std::string here = (by_patch ? public_version : minor_version)(evidence.torch.version);
  const bool picks =
      !here.empty() && std::ranges::any_of(families, [](const auto& one) { return one.second.size() > 1; });
  const auto later = std::ranges::upper_bound(all, here, version_less);
  const std::string nearest = !picks ? "" : later == all.begin() ? all.front() : *(later - 1);

  // A package may well fall back on another's copy, and then a probe has shown which.
  const bool fell_back = std::ranges::any_of(
      evidence.loaded, [&](const std::string& path) { return is_named_for_a_torch(path, roots); });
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
