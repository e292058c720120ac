#pragma once

#include <compare>
#include <cstddef>
#include <vector>

namespace matrix {

/// The place of an item in its Table. That of a row cannot be taken for that of a column.
template <class Item>
struct Id {
  std::size_t place = 0;
  auto operator<=>(const Id&) const = default;
};

/// A list that is indexed by the ids of its own items, or by those of `Owner`s.
template <class Item, class Owner = Item>
struct Table : std::vector<Item> {
  using std::vector<Item>::vector;
  Item& operator[](Id<Owner> id) { return this->at(id.place); }
  const Item& operator[](Id<Owner> id) const { return this->at(id.place); }
  Id<Owner> next_id() const { return {this->size()}; }
  std::vector<Id<Owner>> ids() const {
    std::vector<Id<Owner>> all(this->size());
    for (std::size_t place = 0; place < all.size(); ++place) all[place] = {place};
    return all;
  }
};

}  // namespace matrix
