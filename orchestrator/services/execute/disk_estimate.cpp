#include "services/execute/disk_estimate.hpp"

#include <algorithm>

#include "engine/workers.hpp"
#include "packages/version.hpp"
#include "services/tools/conda.hpp"

namespace matrix {
namespace {

constexpr int requests_at_once = 8;
/// What an empty virtual environment takes, with the cache's own files beside it.
constexpr std::uint64_t empty_environment = 100'000;

}  // namespace

std::uint64_t room_on_disk(const Cache& cache, std::uint64_t reclaimed) {
  constexpr std::uint64_t largest_margin = 2'000'000'000;
  std::error_code unknown;
  fs::path folder = fs::weakly_canonical(cache.root() / "columns", unknown);
  while (folder.has_relative_path() && !fs::exists(folder, unknown)) folder = folder.parent_path();
  const fs::space_info disk = fs::space(folder, unknown);
  // Some file systems count no blocks.
  if (unknown || disk.capacity == 0) return UINT64_MAX;
  const std::uint64_t free = disk.available + reclaimed;
  return free - std::min(free / 10, largest_margin);
}

void DiskEstimate::add(User user, const Packages& packages, const Indexes& indexes) {
  for (const Package& package : packages) {
    const auto [place, is_new] = places_.emplace(wheel_key(package).hash(), all_.size());
    if (is_new)
      all_.push_back(
          {package, package.url.is_local() ? package.url : resolver_.authorize(package.url, indexes)});
    user.wheels.push_back(place->second);
  }
  users_.push_back(std::move(user));
}

void DiskEstimate::add_conda(ActionId id, const Packages& packages) {
  if (packages.empty() || has_conda(tools_, packages)) return;
  for (const Package& package : packages)
    conda_downloads_[id] += conda_files_.insert(package.url.file()).second ? package.size : 0;
}

void DiskEstimate::add(ActionId install, const PinnedColumn& column, std::size_t users) {
  add_conda(install, column.runtime);
  if (column.column.kind == ColumnKind::conda) add_conda(install, column.packages);
  if (is_made_of_wheels(column.column))
    add({.action = install, .environments = 1 + users}, column.packages, column.indexes);
}

void DiskEstimate::add(ActionId download, const PinnedRow& row) {
  row.environment.empty() ? add({download}, {row.package}, row.indexes)
                          : add_conda(download, row.environment);
}

bool DiskEstimate::surely_fits(std::uint64_t limit) {
  for_each_index(all_.size(), requests_at_once, [&](std::size_t i) {
    all_[i].size.packed = packed_size(tools_, all_[i].package, all_[i].url);
  });
  // A wheel unpacks to a few times its size, and is on the disk at most three times.
  constexpr std::uint64_t most_growth = 12;
  constexpr std::uint64_t large_environment = 10'000'000;
  std::uint64_t bytes = 0;
  for (const User& user : users_) {
    bytes += user.environments * large_environment;
    for (const std::size_t place : user.wheels) bytes += most_growth * all_[place].size.packed;
  }
  return bytes <= limit;
}

std::set<DiskItemId> DiskEstimate::add_items(const Wheel& wheel, std::uint64_t limit, bool keeps_nightlies,
                                             DiskNeeds& needs) {
  // Small wheels are not worth a cache of their own.
  constexpr std::uint64_t small_share = 1000;
  const Package& package = wheel.package;
  const bool is_large = wheel.size.files > limit / small_share;
  const bool is_whole = Wheels::is_kept_whole(package);
  std::set<DiskItemId> items;
  const auto add_item = [&](const Key& key, const DiskItem& item) {
    items.insert(needs.items.next_id());
    needs.items.push_back(item);
    keys_.push_back(key);
  };
  if (is_whole && !wheels_.is_kept(package)) {
    const bool stays = keeps_nightlies && !night_of(package.version).empty();
    add_item(wheel_key(package), {wheel.size.packed, wheel.size.packed, is_large && !stays});
  }
  if (wheels_.is_unpacked(package)) return items;
  add_item(unpacked_key(package),
           {is_whole ? 0 : wheel.size.packed, wheel.size.files + wheel.size.folders, is_large});
  if (is_large) storage_.apart.insert(unpacked_key(package).hash());
  return items;
}

DiskNeeds DiskEstimate::needs(Protection protection, std::uint64_t limit, bool keeps_nightlies) {
  DiskNeeds needs;
  keys_.clear();
  wheel_downloads_.clear();
  std::map<std::size_t, std::set<DiskItemId>> items;
  std::set<std::size_t> rows;
  for (const User& user : users_) {
    std::uint64_t& download = wheel_downloads_[user.action];
    if (user.environments == 0) {
      if (!rows.insert(user.wheels.front()).second) continue;
      const WheelSize& size = all_[user.wheels.front()].size;
      needs.others.download += download = size.packed;
      needs.others.bytes += size.packed + size.files;
      continue;
    }
    ColumnSize& column = needs.columns[user.action];
    column.own = user.environments * empty_environment;
    for (const std::size_t place : user.wheels) {
      if (!items.contains(place)) {
        items[place] = add_items(all_[place], limit, keeps_nightlies, needs);
        for (const DiskItemId item : items[place]) download += needs.items[item].download;
      }
      column.items.insert(items[place].begin(), items[place].end());
      // Importing torch leaves bytecode of about a quarter of the size of all the Python source.
      const WheelSize& size = all_[place].size;
      column.own += user.environments * size.folders + size.python / 4;
      if (protection != Protection::mounts)
        column.own += size.folders + (protection == Protection::tracer ? size.small_files : size.files);
    }
  }
  return needs;
}

DiskPlan DiskEstimate::plan(const ActionGraph& graph, const std::vector<ActionId>& actions,
                            Protection protection, std::uint64_t limit) {
  for_each_index(all_.size(), requests_at_once,
                 [&](std::size_t i) { all_[i].size = measure_wheel(tools_, all_[i].package, all_[i].url); });
  // A nightly soon leaves its index, so its file stays wherever there is room for that.
  DiskPlan plan = plan_disk(graph, actions, needs(protection, limit, true), limit);
  if (!plan.refused.empty()) plan = plan_disk(graph, actions, needs(protection, limit, false), limit);
  std::uint64_t with_copies = plan.peak;
  for (const User& user : users_) {
    for (const std::size_t place : user.wheels) with_copies += all_[place].size.files;
  }
  storage_.copies_from_user = !plan.is_short && (with_copies <= limit || users_.size() == 1);
  if (!plan.is_short) storage_.apart.clear();
  // conda keeps each package's file, and the package unpacks to about three times that.
  constexpr std::uint64_t conda_growth = 4;
  for (const auto& [id, bytes] : conda_downloads_) {
    plan.download += bytes;
    plan.peak += conda_growth * bytes;
  }
  return plan;
}

std::uint64_t DiskEstimate::download_of(ActionId id) const {
  std::uint64_t bytes = 0;
  for (const auto* downloads : {&conda_downloads_, &wheel_downloads_})
    bytes += downloads->contains(id) ? downloads->at(id) : 0;
  return bytes;
}

}  // namespace matrix
