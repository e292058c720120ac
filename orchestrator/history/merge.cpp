#include "history/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace matrix {
namespace {

constexpr std::string_view advice = "give every shard the same --lock, from `matrix plan --json`";

const Shard& part_of(const ShardRun& run) {
  if (!run.info.shard) {
    throw BadInput(fmt::format("the last run in {} is not a shard: it had no --shard K/N", run.place));
  }
  return *run.info.shard;
}

std::string name_of(const ShardRun& run) {
  return fmt::format("shard {}/{} in {}", part_of(run).index, part_of(run).count, run.place);
}

/// Records the first shard's value for each thing that must be the same in all shards, and compares the
/// others.
class Agreement {
 public:
  bool holds(const std::string& subject, const std::string& answer, const ShardRun& run) {
    return answer.empty() || said_.try_emplace(subject, answer, &run).first->second.first == answer;
  }

  void require(const std::string& subject, const std::string& answer, const ShardRun& run) {
    if (holds(subject, answer, run)) return;
    throw BadInput(fmt::format("{} and {} are of different plans: they disagree on {}; {}",
                               name_of(*said_.at(subject).second), name_of(run), subject, advice));
  }

 private:
  std::map<std::string, std::pair<std::string, const ShardRun*>> said_;
};

/// Describes a pin without its files' stamps and addresses, which a server may change while the bytes stay.
std::string pin_identity(const Pin& pin) {
  std::string text = pin.commit + "\n";
  for (const Package& package : pin.packages)
    text += fmt::format("{} {}\n", package.url.file(), package.sha256);
  return text;
}

void join_locks(MergedRun& merged) {
  Agreement agreement;
  for (const ShardRun* run : merged.shards) {
    for (const auto& [question, pin] : run->lock.pins) {
      agreement.require(fmt::format("'{}'", question), pin_identity(pin), *run);
      merged.lock.pins.emplace(question, pin);
    }
    for (const auto& [url, hash] : run->lock.hashes) {
      agreement.require("the bytes of " + url, hash, *run);
      merged.lock.hashes.emplace(url, hash);
    }
  }
}

/// Machines that share no cache each build a row that they share, and builds are seldom reproducible.
void compare_binaries(MergedRun& merged) {
  std::set<std::string> built;
  for (const RowInfo& row : merged.info.rows) {
    if (!row.built_with.empty()) built.insert(row.name);
  }
  Agreement agreement;
  std::set<std::string> rebuilt;
  for (const ShardRun* run : merged.shards) {
    for (const RowInfo& row : run->info.rows)
      agreement.require("the commit of " + row.name, row.commit, *run);
    for (const Cell& cell : run->cells) {
      const std::string subject = fmt::format("the bytes of {}/{}", cell.extension, cell.python);
      if (!built.contains(cell.extension)) agreement.require(subject, cell.binary, *run);
      if (!agreement.holds(subject, cell.binary, *run)) rebuilt.insert(cell.extension);
    }
  }
  for (const std::string& row : rebuilt)
    merged.info.warnings.push_back(row + " was built by several shards, and its cells ran different bytes");
}

/// Every shard lists all rows or columns, but knows most of those that it has a verdict for.
template <class Item>
void join_axis(MergedRun& merged, std::vector<Item> RunInfo::* axis, std::string Cell::* name) {
  std::map<std::string, const Item*> known;
  for (const ShardRun* run : merged.shards) {
    std::set<std::string> tested;
    for (const Cell& cell : run->cells) {
      if (is_verdict(cell.state)) tested.insert(cell.*name);
    }
    for (const Item& item : run->info.*axis) {
      if (tested.contains(item.name)) known.emplace(item.name, &item);
    }
  }
  for (Item& item : merged.info.*axis) {
    if (const auto found = known.find(item.name); found != known.end()) item = *found->second;
  }
}

void join_infos(MergedRun& merged, int count) {
  RunInfo& info = merged.info;
  info.shard.reset();
  info.baseline.clear();
  Strings hosts;
  std::vector<std::string> endings(count, "is missing");
  for (const ShardRun* run : merged.shards) {
    info.started = std::min(info.started, run->info.started);
    info.finished = std::max(info.finished, run->info.finished);
    info.seconds = std::max(info.seconds, run->info.seconds);
    append_once(hosts, run->info.host);
    for (const std::string& warning : run->info.warnings) append_once(info.warnings, warning);
    endings.at(part_of(*run).index - 1) = run->info.finished.empty() ? "did not finish" : "";
  }
  info.host = join(hosts, ", ");
  for (int index = 0; index < count; ++index) {
    if (endings[index].empty()) continue;
    info.warnings.push_back(fmt::format("shard {}/{} {}", index + 1, count, endings[index]));
    info.finished.clear();
  }
}

}  // namespace

MergedRun merge_shards(const std::vector<ShardRun>& shards) {
  if (shards.empty()) throw BadInput("there is no shard to merge");
  const Shard& first = part_of(shards.front());
  const auto rank = [](const ShardRun& run) {
    return std::pair(!run.info.finished.empty(), run.info.started);
  };
  std::map<int, const ShardRun*> chosen;
  for (const ShardRun& run : shards) {
    if (part_of(run).plan != first.plan || part_of(run).count != first.count) {
      throw BadInput(fmt::format(
          "{} and {} are of different plans: their matrix file, options, sources, lock or cells differ; {}",
          name_of(shards.front()), name_of(run), advice));
    }
    const ShardRun*& best = chosen[part_of(run).index];
    if (best == nullptr || rank(run) > rank(*best)) best = &run;
  }
  MergedRun merged{chosen.begin()->second->info};
  for (const auto& [index, run] : chosen) merged.shards.push_back(run);
  join_locks(merged);
  join_infos(merged, first.count);
  join_axis(merged, &RunInfo::rows, &Cell::extension);
  join_axis(merged, &RunInfo::columns, &Cell::torch);
  compare_binaries(merged);
  return merged;
}

}  // namespace matrix
