#pragma once

#include <compare>
#include <cstddef>
#include <vector>

namespace matrix {

/// The index of an item in its Table. Each kind of item has its own id type, so a row's id cannot be used for
/// a column.
template <class Item>
struct Id {
  std::size_t place = 0;
  auto operator<=>(const Id&) const = default;
};

/// A vector that is indexed by `Id<Owner>`. By default that is the id of its own items.
template <class Item, class Owner = Item>
struct Table : std::vector<Item> {
  using std::vector<Item>::vector;
  Item& operator[](Id<Owner> id) { return this->at(id.place); }
  const Item& operator[](Id<Owner> id) const { return this->at(id.place); }
  /// Returns the id that the next appended item will have.
  Id<Owner> next_id() const { return {this->size()}; }
  std::vector<Id<Owner>> ids() const {
    std::vector<Id<Owner>> all(this->size());
    for (std::size_t place = 0; place < all.size(); ++place) all[place] = {place};
    return all;
  }
};

}  // namespace matrix
