#include "analysis/check/set_wheels.hpp"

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
constexpr int downloads_at_once = 12;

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
void read_needed(const WheelReader& reader, std::vector<SetWheel>& set_wheels) {
  std::set<std::string> tried;
  for (bool more = true; more;) {
    more = false;
    std::set<std::string> wanted;
    for (const SetWheel& set_wheel : set_wheels) {
      std::set<std::string> needs;
      for (const auto& [path, file] : set_wheel.facts.files)
        needs.insert(file.library.object.needed.begin(), file.library.object.needed.end());
      for (const auto& [path, file] : set_wheel.facts.files) {
        if (!file.library.unread) needs.erase(file_name(path));
      }
      wanted.merge(needs);
    }
    for (SetWheel& set_wheel : set_wheels) {
      for (const auto& [path, file] : set_wheel.facts.files) {
        const std::string name = file_name(path);
        if (!file.library.unread || !wanted.contains(name) || is_system_library(name) ||
            is_driver_library(name) || (is_gpu_library(name) && !contains(name, "cudart")) ||
            !tried.insert(path).second)
          continue;
        try {
          reader.read_member(set_wheel.wheel, set_wheel.facts, path);
        } catch (...) {
          set_wheel.trouble = obstacle_of(set_wheel.wheel);
          continue;
        }
        set_wheel.facts.binaries.push_back(std::string(PackageFacts::site) + path);
        more = true;
      }
    }
  }
}

}  // namespace

std::vector<CheckInput> read_set_wheels(const CheckServices& services, const Packages& wheels,
                                        const std::optional<Package>& torch, const std::string& python,
                                        std::vector<SetWheel>& set_wheels) {
  const WheelReader& reader = services.analyzer.wheels();
  Metadata of_torch;
  try {
    if (torch) of_torch = reader.torch(*torch, services.analyzer.torches()).metadata;
  } catch (const std::runtime_error&) {
    of_torch = {};  // Its column will say what is wrong.
  }
  set_wheels.resize(wheels.size());
  std::vector<CheckInput> inputs(wheels.size());
  std::vector<std::size_t> order(wheels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t place) { return wheels[place].size; });
  for_each_index(order.size(), downloads_at_once, [&](std::size_t turn) {
    const std::size_t place = order[turn];
    SetWheel& set_wheel = set_wheels[place] = {wheels[place]};
    const Package& wheel = set_wheel.wheel;
    try {
      set_wheel.facts =
          reader.outline(wheel, of_torch.needs(wheel.name, services.machine().with_python(python)));
      PackageFacts whole = set_wheel.facts.may_use_torch ? reader.extension(wheel) : PackageFacts();
      if (!may_use_torch(whole)) return;
      whole.owned = std::move(set_wheel.facts.owned);
      whole.published = wheel.uploaded;
      set_wheel.facts = std::move(whole);
      inputs[place] = {.name = set_wheel.facts.pin(), .set_wheel = place};
    } catch (...) {
      set_wheel.trouble = obstacle_of(wheel);
    }
  });
  read_needed(reader, set_wheels);
  for (std::size_t place = 0; place < set_wheels.size(); ++place) {
    const SetWheel& set_wheel = set_wheels[place];
    if (set_wheel.trouble)
      inputs[place] = {.name = set_wheel.wheel.name + "==" + set_wheel.wheel.version,
                       .obstacle = set_wheel.trouble};
  }
  std::erase_if(inputs, [](const CheckInput& input) { return input.name.empty(); });
  return inputs;
}

}  // namespace matrix
