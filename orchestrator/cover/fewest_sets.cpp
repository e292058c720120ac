// Minimum set cover, by branch and bound.

#include <algorithm>
#include <boost/dynamic_bitset.hpp>

#include "cover/cover.hpp"

namespace matrix {
namespace {

using Numbers = std::vector<std::size_t>;

using Bits = boost::dynamic_bitset<>;

class CoverSearch {
 public:
  CoverSearch(const std::vector<Numbers>& sets, std::size_t items, std::size_t step_limit)
      : sets_(sets.size(), Bits(items)),
        holders_(items),
        mates_(items, Bits(items)),
        steps_left_(step_limit) {
    for (std::size_t set = 0; set < sets.size(); ++set) {
      for (const std::size_t item : sets[set]) sets_[set].set(item);
      for (const std::size_t item : sets[set]) {
        holders_[item].push_back(set);
        mates_[item] |= sets_[set];
      }
    }
  }

  /// Items that no chain of sets connects are separate questions.
  SetCover solve() {
    Bits done(holders_.size());
    for (std::size_t first = 0; first < holders_.size(); ++first) {
      if (done.test(first) || holders_[first].empty()) continue;
      const Bits part = gather(first);
      done |= part;
      best_.clear();
      seen_.clear();
      descend(part);
      result_.chosen.insert(result_.chosen.end(), best_.begin(), best_.end());
    }
    std::ranges::sort(result_.chosen);
    return result_;
  }

 private:
  struct Choice {
    std::size_t set;
    Bits rest;  ///< The items still uncovered once the set is taken.
    std::size_t count;
  };

  /// Returns the items connected with `first`, and lists them in `in_order_` and `rarest_first_`.
  Bits gather(std::size_t first) {
    Bits part(holders_.size());
    part.set(first);
    in_order_ = {first};
    for (std::size_t next = 0; next < in_order_.size(); ++next) {
      const Bits& mates = mates_[in_order_[next]];
      for (std::size_t item = first; item < holders_.size() && !mates.is_subset_of(part); ++item) {
        if (!mates.test(item) || part.test(item)) continue;
        part.set(item);
        in_order_.push_back(item);
      }
    }
    std::ranges::sort(in_order_);
    rarest_first_ = in_order_;
    std::ranges::stable_sort(rarest_first_, {}, [&](std::size_t item) { return holders_[item].size(); });
    return part;
  }

  /// Items of which no two share a set need a set each.
  std::size_t lower_bound(Bits open, const Numbers& order) const {
    std::size_t needed = 0;
    for (const std::size_t item : order) {
      if (!open.test(item)) continue;
      ++needed;
      open -= mates_[item];
    }
    return needed;
  }

  /// Lists the sets that cover the first open item, best first, leaving out those that another set beats.
  std::vector<Choice> choices(const Bits& open, const Numbers& order) const {
    std::vector<Choice> all;
    for (const std::size_t set :
         holders_[*std::ranges::find_if(order, [&](auto i) { return open.test(i); })]) {
      const Bits rest = open - sets_[set];
      all.push_back({set, rest, rest.count()});
    }
    std::ranges::stable_sort(all, {}, &Choice::count);
    std::vector<Choice> kept;
    for (Choice& choice : all) {
      if (std::ranges::none_of(kept,
                               [&](const Choice& other) { return other.rest.is_subset_of(choice.rest); }))
        kept.push_back(std::move(choice));
    }
    return kept;
  }

  void descend(const Bits& open) {  // NOLINT(misc-no-recursion): as deep as the cover is large
    const std::size_t needed = std::max(lower_bound(open, in_order_), lower_bound(open, rarest_first_));
    const auto can_win = [&] { return best_.empty() || path_.size() + needed < best_.size(); };
    if (!can_win()) return;
    if (needed == 0) {
      best_ = path_;
      return;
    }
    const auto [earlier, is_new] = seen_.emplace(open, path_.size());
    if (!is_new && earlier->second <= path_.size()) return;
    earlier->second = path_.size();

    // Where builds pass on ranges of versions, going in order never has more than one choice.
    std::vector<Choice> ways = choices(open, in_order_);
    if (ways.size() > 1) {
      std::vector<Choice> others = choices(open, rarest_first_);
      if (others.size() < ways.size()) ways = std::move(others);
    }
    for (const Choice& way : ways) {
      if (!can_win()) return;
      if (!best_.empty() && steps_left_ == 0) {
        result_.exact = false;
        return;
      }
      if (!best_.empty()) --steps_left_;
      path_.push_back(way.set);
      descend(way.rest);
      path_.pop_back();
    }
  }

  std::vector<Bits> sets_;
  std::vector<Numbers> holders_;  ///< By item, the sets that hold it.
  std::vector<Bits> mates_;       ///< By item, the items that share a set with it.
  std::size_t steps_left_;
  Numbers in_order_;
  Numbers rarest_first_;
  Numbers path_;
  Numbers best_;
  std::map<Bits, std::size_t> seen_;  ///< For each set of open items, the fewest choices that led to it.
  SetCover result_;
};

}  // namespace

SetCover fewest_sets(const std::vector<Numbers>& sets, std::size_t step_limit) {
  std::size_t items = 0;
  for (const Numbers& set : sets) {
    for (const std::size_t item : set) items = std::max(items, item + 1);
  }
  return CoverSearch(sets, items, step_limit).solve();
}

}  // namespace matrix
