#include "torchdb/name_changes.hpp"

#include <algorithm>
#include <set>

#include "system/binary/packing.hpp"

namespace matrix {

void NameChanges::add(std::size_t place, std::string changes) {
  for (Unpacker body{bodies_.emplace_back(std::move(changes))}; !body.rest.empty();) {
    const std::string_view module = body.text();
    const std::string_view entries = body.text();
    if (!entries.ends_with('\n')) damaged_record();
    changes_[module].push_back({place, entries});
  }
}

std::vector<std::string_view> NameChanges::entries_after(std::span<const Change> changes) {
  std::vector<std::string_view> entries;
  for (const Change& change : changes) {
    std::vector<std::string_view> toggled;
    for (std::string_view rest = change.entries; !rest.empty(); rest.remove_prefix(toggled.back().size() + 1))
      toggled.push_back(rest.substr(0, rest.find('\n')));
    std::vector<std::string_view> next;
    std::ranges::set_symmetric_difference(entries, toggled, std::back_inserter(next));
    entries = std::move(next);
  }
  return entries;
}

std::string NameChanges::pack_next(const imports::NamesByModule& names) const {
  std::set<std::string_view> all;
  for (const auto& [module, changes] : changes_) all.insert(module);
  for (const auto& [module, ignored] : names) all.insert(module);
  Packer body;
  for (const std::string_view module : all) {
    const auto before = changes_.find(module);
    const auto now = names.find(module);
    const Strings entries = now == names.end() ? Strings() : now->second.entries();
    std::vector<std::string_view> toggled;
    std::ranges::set_symmetric_difference(
        entries_after(before == changes_.end() ? std::span<const Change>() : before->second),
        std::vector<std::string_view>(entries.begin(), entries.end()), std::back_inserter(toggled));
    if (toggled.empty()) continue;
    body.text(module);
    body.text(join({toggled.begin(), toggled.end()}, "\n") + '\n');
  }
  return body.bytes;
}

const imports::ModuleNames* NameChanges::find(std::size_t place, std::string_view module) const {
  const auto found = changes_.find(module);
  if (found == changes_.end()) return nullptr;
  const std::span<const Change> changes(found->second.begin(),
                                        std::ranges::upper_bound(found->second, place, {}, &Change::place));
  // The empty entry stands for the module itself.
  const auto toggles_module = [](const Change& change) { return change.entries.starts_with('\n'); };
  if (std::ranges::count_if(changes, toggles_module) % 2 == 0) return nullptr;
  const std::scoped_lock lock(mutex_);
  std::optional<imports::ModuleNames>& result = changes.back().result;
  if (result) return &*result;
  imports::ModuleNames& names = result.emplace();
  for (const std::string_view entry : entries_after(changes)) names.add(entry);
  return &names;
}

Strings NameChanges::modules() const {
  Strings names;
  for (const auto& [module, changes] : changes_) names.emplace_back(module);
  return names;
}

}  // namespace matrix
