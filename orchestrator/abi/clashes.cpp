#include "abi/clashes.hpp"

#include <unordered_map>

#include "abi/library_names.hpp"

namespace matrix {
namespace {

using Pairs = std::map<std::pair<std::string, std::string>, Clash>;

Clash& clash_of(Pairs& pairs, Clash::Kind kind, const PackageFacts& later, const PackageFacts& earlier) {
  return pairs.try_emplace({later.pin(), earlier.pin()}, Clash{kind, later.pin(), earlier.pin()})
      .first->second;
}

std::vector<Clash> values_of(Pairs pairs) {
  std::vector<Clash> clashes;
  for (auto& [names, clash] : pairs) clashes.push_back(std::move(clash));
  return clashes;
}

/// Wheels leave these lying about, and the parts of a namespace package each bring an __init__.py.
bool is_harmless_overlap(const std::string& path) {
  return file_name(path) == "__init__.py" ||
         starts_with_any(
             path, {"test/", "tests/", "doc/", "docs/", "examples/", "benchmarks/", "scripts/", "setup.py"});
}

}  // namespace

std::vector<Clash> find_shared_paths(const std::vector<const PackageFacts*>& packages) {
  std::unordered_map<std::string_view, std::pair<const PackageFacts*, std::uint64_t>> owners;
  Pairs pairs;
  for (const PackageFacts* package : packages) {
    for (const PackageFacts::Owned& file : package->owned) {
      const auto& [earlier, digest] = owners.try_emplace(file.path, package, file.digest).first->second;
      if (earlier == package || digest == file.digest || is_harmless_overlap(file.path)) continue;
      Clash& clash = clash_of(pairs, Clash::Kind::shared_path, *package, *earlier);
      const bool is_library = is_library_name(file.path);
      clash.items.insert(is_library ? clash.items.begin() : clash.items.end(), file.path);
      if (is_library && is_gpu_library(file_name(file.path))) clash.library = file_name(file.path);
    }
  }
  return values_of(std::move(pairs));
}

std::vector<Clash> find_shared_namespaces(const std::vector<const PackageFacts*>& packages) {
  std::map<std::string, std::pair<const PackageFacts*, std::string>> owners;
  Pairs pairs;
  for (const PackageFacts* package : packages) {
    for (const auto& [path, file] : package->files) {
      for (const std::string& name : file.library.object.fingerprint.namespaces) {
        const auto& [earlier, place] = owners.try_emplace(name, package, path).first->second;
        // Of two files at one path, only one is there to be loaded.
        if (earlier != package && place != path)
          append_once(clash_of(pairs, Clash::Kind::shared_namespace, *package, *earlier).items, name);
      }
    }
  }
  return values_of(std::move(pairs));
}

}  // namespace matrix
