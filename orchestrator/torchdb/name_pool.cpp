#include "torchdb/name_pool.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <set>

namespace matrix {

class NamePool::View : public SymbolSet::Source {
 public:
  View(const NamePool& pool, std::shared_ptr<const EntryRanges> runs) : pool_(pool), runs_(std::move(runs)) {}

  bool has(std::uint64_t key) const override {
    const std::optional<std::uint32_t> entry = pool_.find(key);
    return entry && holds(*entry);
  }

  void scan(std::string_view prefix, const SymbolSet::Visitor& visit) const override {
    if (runs_->empty()) return;
    if (prefix.empty()) return scan_all(visit);
    const std::shared_ptr<const Matches> matches = pool_.starting_with(prefix);
    for (const auto& [name, entry] : *matches) {
      if (holds(entry) && !visit(name)) return;
    }
  }

  std::vector<std::uint64_t> keys() const override {
    std::vector<std::uint64_t> found;
    for (std::size_t at = 0; at + 1 < runs_->size(); at += 2)
      found.insert(found.end(), pool_.keys_.begin() + (*runs_)[at], pool_.keys_.begin() + (*runs_)[at + 1]);
    return found;
  }

 private:
  /// A set has a small part of the pool's names, so only those are sorted.
  void scan_all(const SymbolSet::Visitor& visit) const {
    Strings names;
    for (const auto& list : pool_.lists_) {
      const auto start = std::ssize(names);
      list.first.scan("", [&](const std::string& name, std::size_t place) {
        if (holds(static_cast<std::uint32_t>(list.second + place))) names.push_back(name);
        return true;
      });
      std::inplace_merge(names.begin(), names.begin() + start, names.end());
    }
    for (const std::string& name : names) {
      if (!visit(name)) return;
    }
  }

  bool holds(std::uint32_t entry) const {
    return (std::ranges::upper_bound(*runs_, entry) - runs_->begin()) % 2 == 1;
  }

  const NamePool& pool_;
  std::shared_ptr<const EntryRanges> runs_;
};

void NamePool::pack_additions(const std::vector<const SymbolSet*>& sets, Packer& packer) const {
  std::set<std::uint64_t> nameless;
  for (const SymbolSet* set : sets) {
    for (const std::uint64_t key : set->keys()) {
      if (!find(key)) nameless.insert(key);
    }
  }
  Strings names;
  for (const SymbolSet* set : sets) {
    set->scan("", [&](const std::string& name) {
      if (nameless.erase(symbol_key(name)) > 0) names.push_back(name);
      return true;
    });
  }
  std::ranges::sort(names);
  NameList::pack({names.begin(), names.end()}, packer);
  const std::vector<std::uint64_t> keys(nameless.begin(), nameless.end());
  packer.text({reinterpret_cast<const char*>(keys.data()), keys.size() * sizeof(std::uint64_t)});
}

void NamePool::add(Unpacker& unpacker) {
  const std::size_t before = size();
  lists_.emplace_back(NameList(unpacker), before).first.scan("", [&](const std::string& name, std::size_t) {
    keys_.push_back(symbol_key(name));
    return true;
  });
  const std::string_view nameless = unpacker.text();
  for (std::size_t at = 0; at + sizeof(std::uint64_t) <= nameless.size(); at += sizeof(std::uint64_t))
    std::memcpy(&keys_.emplace_back(), nameless.data() + at, sizeof(std::uint64_t));
  index(before);
  searches_.clear();
}

void NamePool::index(std::size_t from) {
  if (table_.size() <= 2 * size()) {
    table_.assign(std::bit_ceil(4 * size() + 1), 0);
    from = 0;
  }
  for (std::size_t entry = from; entry < size(); ++entry) {
    std::size_t slot = keys_[entry];
    while (table_[slot & (table_.size() - 1)] != 0) ++slot;
    table_[slot & (table_.size() - 1)] = static_cast<std::uint32_t>(entry + 1);
  }
}

std::optional<std::uint32_t> NamePool::find(std::uint64_t key) const {
  if (table_.empty()) return std::nullopt;
  for (std::size_t slot = key;; ++slot) {
    const std::uint32_t entry = table_[slot & (table_.size() - 1)];
    if (entry == 0) return std::nullopt;
    if (keys_[entry - 1] == key) return entry - 1;
  }
}

EntryRanges NamePool::ranges_of(const SymbolSet& set) const {
  std::vector<bool> held(size() + 1);
  for (const std::uint64_t key : set.keys()) {
    if (const auto entry = find(key)) held[*entry] = true;
  }
  EntryRanges runs;
  for (std::uint32_t entry = 0; entry < held.size(); ++entry) {
    if (held[entry] != (runs.size() % 2 == 1)) runs.push_back(entry);
  }
  return runs;
}

SymbolSet NamePool::set_of(std::shared_ptr<const EntryRanges> runs) const {
  return SymbolSet(std::make_shared<const View>(*this, std::move(runs)));
}

std::shared_ptr<const NamePool::Matches> NamePool::starting_with(std::string_view prefix) const {
  const std::scoped_lock lock(mutex_);
  if (const auto known = searches_.find(prefix); known != searches_.end()) return known->second;
  const auto matches = std::make_shared<Matches>();
  for (const auto& list : lists_) {
    list.first.scan(prefix, [&](const std::string& name, std::size_t place) {
      matches->emplace_back(name, list.second + place);
      return true;
    });
  }
  std::ranges::sort(*matches);
  return searches_.emplace(prefix, matches).first->second;
}

}  // namespace matrix
