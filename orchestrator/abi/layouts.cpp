#include "abi/layouts.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace matrix {
namespace {

constexpr const char* dispatch_key = "c10::DispatchKey";
constexpr const char* tensor = "c10::TensorImpl";
constexpr std::size_t likely_changes_kept = 12;

std::string subject_of(const std::string& type, const std::string& fact) {
  const std::string kind = fact.substr(0, fact.find(' '));
  if (kind == "size") return "the size of " + type;
  const std::string noun = kind == "slot" ? "virtual table slot" : kind == "bit" ? "bit offset" : kind;
  return fmt::format("the {} of {}::{}", noun, type, fact.substr(kind.size() + 1));
}

/// Whether the binary shows a trace of torch's inline accessors, which read a tensor's sizes, type and data
/// straight from the object. A binary that only passes tensors on has none. `layout` is that of its own
/// torch.
bool reads_tensors(const TorchUse& use, const TypeLayout& layout) {
  const auto is_of_tensor = [](const std::string& landmark) { return contains(landmark, "/TensorImpl.h:"); };
  const auto is_tested = [&](const auto& fact) {
    return fact.first.starts_with("bit ") &&
           use.fingerprint.flag_offsets.contains(static_cast<unsigned>(fact.second / 8));
  };
  return use.handles_tensors && (use.imports_accessors || std::ranges::any_of(layout, is_tested) ||
                                 std::ranges::any_of(use.fingerprint.landmarks, is_of_tensor));
}

/// Whether a change of this fact breaks the binary, whatever the binary is asked to do.
bool is_certain(bool looks_into_tensors, const std::string& type, const std::string& fact, bool grew) {
  if (type == tensor) return looks_into_tensors && fact.starts_with("offset ");
  // The binary allocates these objects while it is loaded, and torch's constructors fill them.
  return fact == "size" && grew && (type == "torch::CppFunction" || type == "torch::Library");
}

/// The names, as facts, of the keys that the binary registers kernels for.
std::set<std::string> registered_keys(const BuildFingerprint& fingerprint, const TypeLayout& keys) {
  std::set<std::string> names;
  for (const std::string& name : fingerprint.key_names) {
    if (keys.contains("value " + name)) names.insert("value " + name);
  }
  if (!names.empty()) return names;
  for (const unsigned number : fingerprint.key_numbers) {
    std::string shortest;
    for (const auto& [name, value] : keys) {
      // The enum also has marks for the ends of ranges, and old names.
      if (value != number || contains_any(name, {"StartOf", "EndOf"})) continue;
      if (shortest.empty() || name.size() < shortest.size()) shortest = name;
    }
    if (!shortest.empty()) names.insert(shortest);
  }
  return names;
}

void compare_keys(const TorchUse& use, const TorchRelease& built, const TorchRelease& here,
                  std::vector<LayoutChange>& changes) {
  const TypeLayout before = layout_of(built.layouts, dispatch_key);
  const TypeLayout after = layout_of(here.layouts, dispatch_key);
  std::set<std::string> keys = registered_keys(use.fingerprint, before);
  const bool known = !keys.empty();
  if (!known) keys = {"value CPU", "value CUDA", "value Autograd", "value Meta"};
  for (const std::string& key : keys) {
    const auto old = before.find(key);
    const auto found = after.find(key);
    if (old == before.end() || (found != after.end() && found->second == old->second)) continue;
    changes.push_back(
        {.subject = fmt::format("the number of the dispatch key {}{}", key.substr(key.find(' ') + 1),
                                known ? ", which it registers kernels for," : ""),
         .built = old->second,
         .here = found == after.end() ? std::nullopt : std::optional(found->second),
         .certain = known && found != after.end()});
  }
}

}  // namespace

Strings layout_entries(const std::vector<LayoutFact>& facts) {
  std::map<std::string, std::int64_t> values;
  std::set<std::string> entries;
  // Overloads share a name, and the first stands for them all.
  for (const LayoutFact& fact : facts) {
    entries.insert(fact.type);
    values.emplace(trim(fmt::format("{}\t{} {}", fact.type, fact.kind, fact.member)), fact.value);
  }
  for (const auto& [name, value] : values) entries.insert(fmt::format("{}\t{}", name, value));
  return {entries.begin(), entries.end()};
}

TypeLayout layout_of(const SymbolSet& layouts, const std::string& type) {
  TypeLayout layout;
  if (!layouts.has(symbol_key(type))) return layout;
  for (const std::string& entry : layouts.names(type + '\t')) {
    const Strings parts = split(entry, '\t');
    if (parts.size() == 3) layout.emplace(parts[1], std::strtoll(parts[2].c_str(), nullptr, 10));
  }
  return layout;
}

std::vector<LayoutChange> changes_of_type(const std::string& type, bool looks_into_tensors,
                                          const TorchRelease& built, const TorchRelease& here) {
  std::vector<LayoutChange> changes;
  const TypeLayout after = layout_of(here.layouts, type);
  for (const auto& [fact, value] : layout_of(built.layouts, type)) {
    const auto found = after.find(fact);
    if (found == after.end() || found->second == value) continue;
    changes.push_back({subject_of(type, fact), value, found->second,
                       is_certain(looks_into_tensors, type, fact, found->second > value)});
  }
  return changes;
}

std::vector<LayoutChange> layout_changes(const TorchUse& use, const TorchRelease& built,
                                         const TorchRelease& here) {
  std::vector<LayoutChange> changes;
  if (!here.layouts.has(symbol_key(tensor))) return changes;
  if (use.adds_kernels) compare_keys(use, built, here, changes);
  const bool looks_into_tensors = reads_tensors(use, layout_of(built.layouts, tensor));
  std::set<std::string> types = use.types;
  if (use.handles_tensors) types.insert({tensor, "c10::StorageImpl"});
  if (types.contains("c10::IValue")) types.insert("c10::IValue::Tag");
  for (const std::string& type : types)
    std::ranges::move(changes_of_type(type, looks_into_tensors, built, here), std::back_inserter(changes));
  const auto likely = std::ranges::stable_partition(changes, &LayoutChange::certain);
  changes.resize(changes.size() - likely.size() + std::min(likely.size(), likely_changes_kept));
  return changes;
}

}  // namespace matrix
