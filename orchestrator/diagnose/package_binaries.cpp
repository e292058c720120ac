#include "diagnose/package_binaries.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "abi/library_names.hpp"
#include "diagnose/wording.hpp"

namespace matrix {
namespace {

constexpr auto device_words =
    std::to_array<std::string_view>({"cuda", "cpu", "gpu", "xpu", "rocm", "hip", "avx", "cxx", "cu"});

bool is_extension(const BinaryLinkage& binary) {
  return binary.uses_torch || !binary.traits.pybind11.empty() ||
         contains_any(binary.path, {".cpython-", ".cp3"}) ||
         std::ranges::any_of(binary.missing_libraries, is_torch_library);
}

/// Whether loading the binary is a way into the package.
bool is_entry(const BinaryLinkage& binary) {
  return binary.registers || (binary.is_module && is_extension(binary));
}

/// Build tools name a library of operators as a module too, though torch loads it and not Python.
bool is_named_for(const PythonFacts& python, const BinaryLinkage& binary) {
  const std::string name = file_name(binary.path);
  if (!binary.is_module) return binary.registers && contains(name, ".abi3.");
  return contains_any(name, {".abi3.", ".cpython-", ".cp3"}) && other_python(binary, python).empty();
}

}  // namespace

PackageBinaries::PackageBinaries(const Evidence& evidence) : evidence_(evidence) {
  for (const BinaryLinkage& binary : evidence.linkage.binaries) {
    by_path_.emplace(binary.path, &binary);
    has_extension_ = has_extension_ || is_extension(binary);
    has_plain_extension_ = has_plain_extension_ || (is_extension(binary) && !lacks_outside_library(binary));
    has_entry_ = has_entry_ || is_entry(binary);
    has_plain_entry_ = has_plain_entry_ || (is_entry(binary) && !lacks_outside_library(binary));
    if (has_fault(binary, evidence)) broken_.insert(&binary);
    has_own_module_ = has_own_module_ || is_named_for(evidence.python, binary);
    linked_paths_.insert(binary.siblings.begin(), binary.siblings.end());
  }
  for (const std::string& path : evidence.loaded) {
    if (by_path_.contains(path)) loaded_.insert(by_path_.at(path));
  }
  const std::set<const BinaryLinkage*> broken_itself = broken_;
  for (const auto& [path, binary] : by_path_) {
    for (const BinaryLinkage* sibling : with_siblings(binary)) {
      if (broken_itself.contains(sibling)) broken_.insert(binary);
    }
    by_name_.emplace(file_name(path), binary);
    has_sound_entry_ = has_sound_entry_ || (is_entry(*binary) && !is_broken(binary));
  }
}

const BinaryLinkage* PackageBinaries::find(const std::string& path) const {
  if (by_path_.contains(path)) return by_path_.at(path);
  const auto found = by_name_.find(file_name(path));
  return found == by_name_.end() ? nullptr : found->second;
}

Binaries PackageBinaries::with_siblings(const BinaryLinkage* binary) const {
  Binaries found{binary};
  for (const std::string& path : binary->siblings) {
    if (by_path_.contains(path)) found.push_back(by_path_.at(path));
  }
  return found;
}

const Exemption* PackageBinaries::exemption_of(const BinaryLinkage& binary) const {
  using Test = bool (PackageBinaries::*)(const BinaryLinkage&) const;
  static constexpr auto in_order = std::to_array<std::pair<Test, Exemption>>(
      {{&PackageBinaries::is_called_optional, {"optional", "the recipe calls it optional"}},
       {&PackageBinaries::is_passed_over,
        {"alternative", "a file of nearly the same name can take its place"}},
       {&PackageBinaries::is_no_extension, {"no-extension", "it uses neither torch nor Python"}},
       {&PackageBinaries::is_gpu_helper,
        {"gpu-helper", "it is a helper for the GPU that nothing links or imports"}},
       {&PackageBinaries::is_stray_module,
        {"stray-module", "it is for another Python, beside modules for this one"}},
       {&PackageBinaries::is_host_feature,
        {"host-feature", "it needs a library of the host's, and the rest of the package does not"}}});
  for (const auto& [applies, exemption] : in_order) {
    if ((this->*applies)(binary)) return &exemption;
  }
  return nullptr;
}

bool PackageBinaries::is_for_other_python(const BinaryLinkage& binary) const {
  return !other_python(binary, evidence_.python).empty();
}

std::size_t PackageBinaries::distance_from_loading(const BinaryLinkage& binary) const {
  if (is_loaded(&binary) || !is_broken(&binary)) return 0;
  if (is_for_other_python(binary)) return 3;
  return binary.missing_libraries.empty() ? 1 : 2;
}

bool PackageBinaries::has_alternative(const BinaryLinkage& binary) const {
  if (by_path_.size() == 1) return false;
  if (families_.empty()) {
    for (const auto& [path, other] : by_path_) ++families_[family_of(path)].at(distance_from_loading(*other));
  }
  const std::size_t distance = distance_from_loading(binary);
  auto others = families_.at(family_of(binary.path));
  --others.at(distance);
  return std::any_of(others.begin(), others.begin() + std::max<std::size_t>(distance, 1),
                     [](std::size_t count) { return count > 0; });
}

// A package chooses among its files by what it can see beforehand: the Python, the string ABI, the device and
// the host's libraries. A like name alone proves nothing, since conv2d.so is no stand-in for conv3d.so.
bool PackageBinaries::is_passed_over(const BinaryLinkage& binary) const {
  if (!has_alternative(binary)) return false;
  const auto of_other_abi = [](const MissingSymbol& symbol) {
    return symbol.difference == SymbolDifference::string_abi || symbol.difference == SymbolDifference::stdlib;
  };
  if (is_for_other_python(binary) || lacks_outside_library(binary) ||
      std::ranges::any_of(binary.missing, of_other_abi))
    return true;
  const bool lacks_library = !binary.missing_libraries.empty() || !binary.missing_versions.empty();
  const std::string name = lower(short_path(binary.path, evidence_));
  if (lacks_library &&
      std::ranges::any_of(device_words, [&](std::string_view word) { return contains(name, word); }))
    return true;
  const std::string family = family_of(binary.path);
  return std::ranges::any_of(by_path_ | std::views::values, [&](const BinaryLinkage* other) {
    const bool for_other_cuda =
        lacks_library && !other->traits.cuda.empty() && other->traits.cuda != binary.traits.cuda;
    return (is_loaded(other) || for_other_cuda) && other != &binary && family_of(other->path) == family;
  });
}

bool PackageBinaries::is_called_optional(const BinaryLinkage& binary) const {
  return is_optional(binary.path, evidence_);
}

bool PackageBinaries::is_no_extension(const BinaryLinkage& binary) const {
  return !is_extension(binary) && binary.unreadable.empty() && has_extension_;
}

bool PackageBinaries::is_gpu_helper(const BinaryLinkage& binary) const {
  const auto for_gpu = [](const std::string& name) {
    return is_gpu_library(name) || (is_torch_library(name) && contains(name, "cuda"));
  };
  return has_sound_entry_ && !is_entry(binary) && !linked_paths_.contains(binary.path) &&
         binary.copies_for.empty() && !binary.missing_libraries.empty() &&
         std::ranges::all_of(binary.missing_libraries, for_gpu);
}

// A wheel holds whatever its build left lying about.
bool PackageBinaries::is_stray_module(const BinaryLinkage& binary) const {
  return has_own_module_ && is_for_other_python(binary);
}

// A binary for FFmpeg or SoX is a feature that the package offers where it can. If every way into the package
// needs the host's libraries, as with another vendor's runtime, those binaries are the package itself.
bool PackageBinaries::is_host_feature(const BinaryLinkage& binary) const {
  return lacks_outside_library(binary) && (has_entry_ ? has_plain_entry_ : has_plain_extension_);
}

std::string family_of(const std::string& path) {
  std::string family = lower(path.substr(0, path.find('.', path.rfind('/') + 1)));
  std::erase_if(family, [](unsigned char letter) { return std::isalpha(letter) == 0 && letter != '/'; });
  for (const std::string_view word : device_words) {
    family = replace_all(std::move(family), word, "");
  }
  return family;
}

bool is_optional(const std::string& path, const Evidence& evidence) {
  return std::ranges::any_of(evidence.optional, [&](const std::string& pattern) {
    return matches(pattern, path) || matches("*/" + pattern, path);
  });
}

bool has_fault(const BinaryLinkage& binary, const Evidence& evidence) {
  return !binary.unreadable.empty() || !binary.missing.empty() || !binary.missing_libraries.empty() ||
         !binary.missing_versions.empty() || !binary.copies_for.empty() ||
         !other_python(binary, evidence.python).empty();
}

bool has_wrong_layout(const BinaryLinkage& binary) {
  return !binary.layout_changes.empty() && binary.layout_changes.front().certain;
}

std::string other_python(const BinaryLinkage& binary, const PythonFacts& python) {
  if (!binary.is_module) return {};
  const std::string& path = binary.path;
  const std::string_view tag = path.ends_with(".pyd") ? ".cp" : ".cpython-";
  const std::size_t at = path.find(tag, path.rfind('/') + 1);
  if (at == std::string::npos || python.version.empty()) return {};
  std::string version =
      path.substr(at + tag.size(), path.find_first_of("-.", at + tag.size()) - at - tag.size());
  if (version.size() < 2 || version.front() != '3') return {};
  version.insert(1, ".");
  if (python.extension_suffixes.empty()) {
    const std::string numbers = version.substr(0, version.find_first_not_of("0123456789."));
    return (python.version + '.').starts_with(numbers + '.') ? std::string() : version;
  }
  return contains(python.extension_suffixes, path.substr(at)) ? std::string() : version;
}

bool lacks_outside_library(const BinaryLinkage& binary) {
  return !std::ranges::all_of(binary.missing_libraries, is_expected_library);
}

}  // namespace matrix
