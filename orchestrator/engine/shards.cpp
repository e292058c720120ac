#include "engine/shards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "packages/version.hpp"

namespace matrix {
namespace {

// Rough seconds. They must not come from this machine's past, which other machines do not share.
constexpr long install_cost = 60;
constexpr long build_cost = 240;
constexpr long probe_cost = 3;

/// A set of cells, as indexes into the grid's slots.
using Piece = std::vector<std::size_t>;

Piece runnable(const Grid& grid) {
  Piece piece;
  for (std::size_t place = 0; place < grid.slots.size(); ++place) {
    if (!grid.slots[place].obstacle) piece.push_back(place);
  }
  return piece;
}

/// What the columns that are kept in one shard have in common, from the most columns to the fewest.
enum class Kinship {
  headers,  ///< They build against one minor version of torch, so they compile nearly the same files.
  torch,    ///< They have one torch on several Pythons, so they download nearly the same wheels.
  column,   ///< Each column stands alone.
};

/// A name that is equal for the columns which have that much in common.
std::string kin_of(const Column& column, bool builds, Kinship kinship) {
  if (kinship == Kinship::column) return column.name + "/" + column.python;
  if (kinship == Kinship::torch || !builds || column.version.empty()) return column.name;
  return "built on " + (column.nightly ? column.version : minor_version(column.version));
}

/// Splits a piece into those that share no torch and no build, and whose columns are no kin.
std::vector<Piece> independent_parts(const Grid& grid, const Piece& piece, Kinship kinship) {
  std::vector<std::size_t> leaders(grid.columns.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader = [&](ColumnId id) {
    std::size_t column = id.place;
    while (leaders[column] != column) column = leaders[column] = leaders[leaders[column]];
    return column;
  };
  std::map<std::string, ColumnId> first_of_kin;
  // The cells of a build all need the column that builds it, so joining columns joins builds too.
  for (const std::size_t place : piece) {
    const Slot& slot = grid.slots[place];
    const std::size_t builder = leader(slot.builder.value_or(slot.column));
    leaders[leader(slot.column)] = builder;
    const std::string kin = kin_of(grid.columns[slot.column], slot.builder == slot.column, kinship);
    const std::size_t first = leader(first_of_kin.emplace(kin, slot.column).first->second);
    leaders[leader(slot.column)] = first;
  }
  std::map<std::size_t, Piece> groups;
  for (const std::size_t place : piece) groups[leader(grid.slots[place].column)].push_back(place);
  std::vector<Piece> parts;
  parts.reserve(groups.size());
  for (auto& [column, part] : groups) parts.push_back(std::move(part));
  return parts;
}

class ShardAssigner {
 public:
  explicit ShardAssigner(const Grid& grid) : grid_(grid), shards_(grid.slots.size(), 1) {}

  /// Assigns the piece to `count` shards from `first` on. The piece has at least one slot for each shard.
  void assign(const Piece& piece, int first, int count) {
    if (count <= 1) {
      for (const std::size_t place : piece) shards_[place] = first;
      return;
    }
    std::vector<Piece> parts;
    for (const Kinship kinship : {Kinship::headers, Kinship::torch, Kinship::column}) {
      if (parts.size() <= 1) parts = independent_parts(grid_, piece, kinship);
    }
    if (std::ssize(parts) >= count) {
      pack(parts, first, count);
      return;
    }
    if (parts.size() == 1) parts = cut(piece, count);
    const std::vector<int> shares = share_out(parts, count);
    for (std::size_t i = 0; i < parts.size(); first += shares[i++]) assign(parts[i], first, shares[i]);
  }

  std::vector<int> take() { return std::move(shards_); }

 private:
  long cost(const Piece& piece) const {
    std::set<ColumnId> columns;
    std::set<RowId> builds;
    for (const std::size_t place : piece) {
      const Slot& slot = grid_.slots[place];
      columns.insert({slot.column, slot.builder.value_or(slot.column)});
      if (slot.builder) builds.insert(slot.row);
    }
    return install_cost * std::ssize(columns) + build_cost * std::ssize(builds) +
           probe_cost * std::ssize(piece);
  }

  /// The costliest part first, each to the shard with the least so far.
  void pack(const std::vector<Piece>& parts, int first, int count) {
    std::multimap<long, const Piece*, std::greater<>> by_cost;
    for (const Piece& part : parts) by_cost.emplace(cost(part), &part);
    std::vector<long> loads(count);
    for (const auto& [weight, part] : by_cost) {
      const auto lightest = std::ranges::min_element(loads);
      *lightest += weight;
      assign(*part, first + static_cast<int>(lightest - loads.begin()), 1);
    }
  }

  /// One shard for each part, and each further one for the part whose shards have the most to do.
  std::vector<int> share_out(const std::vector<Piece>& parts, int count) const {
    std::vector<int> shares(parts.size(), 1);
    std::vector<long> costs(parts.size());
    std::ranges::transform(parts, costs.begin(), [this](const Piece& part) { return cost(part); });
    const auto load = [&](std::size_t i) {
      return shares[i] < std::ssize(parts[i]) ? costs[i] / shares[i] : -1;
    };
    for (auto left = count - std::ssize(parts); left > 0; --left) {
      std::size_t busiest = 0;
      for (std::size_t i = 1; i < parts.size(); ++i) busiest = load(i) > load(busiest) ? i : busiest;
      ++shares[busiest];
    }
    return shares;
  }

  /// Cuts a piece in two, between rows or between columns, so that the first part suits half of `count`
  /// shards.
  std::vector<Piece> cut(const Piece& piece, int count) const {
    const auto target = std::ssize(piece) * (count / 2) / count;
    std::vector<Piece> best;
    for (const bool by_row : {false, true}) {
      const auto line = [&](std::size_t place) {
        return by_row ? grid_.slots[place].row.place : grid_.slots[place].column.place;
      };
      Piece sorted = piece;
      std::ranges::stable_sort(sorted, {}, line);
      std::ptrdiff_t edge = 0;
      for (std::ptrdiff_t at = 1; at < std::ssize(sorted); ++at) {
        const bool nearer = edge == 0 || std::abs(at - target) < std::abs(edge - target);
        if (nearer && line(sorted[at]) != line(sorted[at - 1])) edge = at;
      }
      if (edge == 0) continue;
      std::vector<Piece> halves{{sorted.begin(), sorted.begin() + edge},
                                {sorted.begin() + edge, sorted.end()}};
      if (best.empty() || cost(halves[0]) + cost(halves[1]) < cost(best[0]) + cost(best[1]))
        best = std::move(halves);
    }
    return best;
  }

  const Grid& grid_;
  std::vector<int> shards_;
};

}  // namespace

Shard parse_shard(const std::string& text) {
  const Strings parts = split(text, '/');
  const auto number = [&](std::size_t place) {
    int value = 0;
    if (parts.size() != 2) return 0;
    const std::string_view digits = parts[place];
    return std::from_chars(digits.begin(), digits.end(), value).ptr == digits.end() ? value : 0;
  };
  const Shard shard{number(0), number(1)};
  if (shard.index < 1 || shard.index > shard.count || shard.count > shard_limit) {
    throw BadInput(
        fmt::format("--shard takes K/N, with K from 1 to N and N at most {}, not '{}'", shard_limit, text));
  }
  return shard;
}

std::vector<int> assign_shards(const Grid& grid, int count) {
  // Cells that will not run cost nothing, and stay with the first.
  const Piece all = runnable(grid);
  ShardAssigner assigner(grid);
  assigner.assign(all, 1, static_cast<int>(std::min<std::ptrdiff_t>(count, std::ssize(all))));
  return assigner.take();
}

int independent_shard_count(const Grid& grid) {
  return std::max(1, static_cast<int>(independent_parts(grid, runnable(grid), Kinship::headers).size()));
}

}  // namespace matrix
