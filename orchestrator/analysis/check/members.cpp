#include "analysis/check/members.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "abi/library_names.hpp"
#include "abi/torch_use.hpp"
#include "engine/workers.hpp"
#include "mangling/symbol.hpp"
#include "services/scan/wheel_reader.hpp"

namespace matrix {
namespace {

// Most of the time goes to waiting for small answers.
constexpr int members_at_once = 12;

bool may_use_torch(const PackageFacts& package) {
  return std::ranges::any_of(package.files, [](const auto& file) {
    return !file.second.unreadable.empty() || uses_torch(file.second.library.object);
  });
}

/// What the exception in flight means for this wheel. A local file that is no wheel is the user's mistake.
NoVerdict obstacle_of(const Package& wheel) {
  try {
    throw;
  } catch (const BadBinary& error) {
    if (wheel.url.is_local()) throw BadInput(error.what());
    return {State::error, error.what()};
  } catch (...) {
    return current_obstacle();
  }
}

/// Reads the libraries that one wheel of the set takes from another. Of the CUDA toolkit only the runtime is
/// small enough. A wheel whose library cannot be read gets a `trouble`.
void read_needed(const WheelReader& reader, std::vector<Member>& members) {
  std::set<std::string> settled;
  for (bool more = true; more;) {
    more = false;
    std::set<std::string> wanted;
    for (const Member& member : members) {
      std::set<std::string> needs;
      for (const auto& [path, file] : member.facts.files)
        needs.insert(file.library.object.needed.begin(), file.library.object.needed.end());
      for (const auto& [path, file] : member.facts.files) {
        if (!file.library.unread) needs.erase(file_name(path));
      }
      wanted.merge(needs);
    }
    for (Member& member : members) {
      for (const auto& [path, file] : member.facts.files) {
        const std::string name = file_name(path);
        if (!file.library.unread || !wanted.contains(name) || is_system_library(name) ||
            is_driver_library(name) || (is_gpu_library(name) && !contains(name, "cudart")) ||
            !settled.insert(path).second)
          continue;
        try {
          reader.read_member(member.wheel, member.facts, path);
        } catch (...) {
          member.trouble = obstacle_of(member.wheel);
          continue;
        }
        member.facts.binaries.push_back(std::string(PackageFacts::site) + path);
        more = true;
      }
    }
  }
}

}  // namespace

std::vector<Side> read_members(const CheckServices& services, const Packages& wheels,
                               const std::optional<Package>& torch, const std::string& python,
                               std::vector<Member>& members) {
  const WheelReader& reader = services.analyzer.wheels();
  services.listener(Event::note("looking into " + counted(wheels.size(), "wheel")));
  Metadata of_torch;
  try {
    if (torch) of_torch = reader.torch(*torch, services.analyzer.torches()).metadata;
  } catch (const std::runtime_error&) {
    of_torch = {};  // Its column will say what is wrong.
  }
  members.resize(wheels.size());
  std::vector<Side> sides(wheels.size());
  std::vector<std::size_t> order(wheels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t place) { return wheels[place].size; });
  for_each_index(order.size(), members_at_once, [&](std::size_t turn) {
    const std::size_t place = order[turn];
    Member& member = members[place] = {wheels[place]};
    const Package& wheel = member.wheel;
    try {
      member.facts =
          reader.outline(wheel, of_torch.needs(wheel.name, services.machine().with_python(python)));
      PackageFacts whole = member.facts.may_use_torch ? reader.extension(wheel) : PackageFacts();
      if (!may_use_torch(whole)) return;
      whole.owned = std::move(member.facts.owned);
      whole.published = wheel.uploaded;
      member.facts = std::move(whole);
      sides[place] = {.name = member.facts.pin(), .member = place};
    } catch (...) {
      member.trouble = obstacle_of(wheel);
    }
  });
  read_needed(reader, members);
  for (std::size_t place = 0; place < members.size(); ++place) {
    const Member& member = members[place];
    if (member.trouble)
      sides[place] = {.name = member.wheel.name + "==" + member.wheel.version, .obstacle = member.trouble};
  }
  std::erase_if(sides, [](const Side& side) { return side.name.empty(); });
  return sides;
}

}  // namespace matrix
