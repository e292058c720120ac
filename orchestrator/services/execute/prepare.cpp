#include "services/execute/prepare.hpp"

#include <fmt/format.h>

namespace matrix {

void do_chores(Supplies& supplies, std::set<std::string> names, int cores,
               const std::function<void(const std::string&)>& tell) {
  const Grid& grid = supplies.grid();
  const auto attempt = [&](const auto& item, const auto& make) {
    const std::string name = fmt::format("{}/{}", item.name, item.python);
    if (names.erase(name) == 0) return;
    try {
      tell(fmt::format("{} {}", make(), name));
    } catch (...) {
      const NoVerdict obstacle = current_obstacle();
      tell(fmt::format("{} {}: {}", to_string(obstacle.state), name, obstacle.reason));
    }
  };
  for (const Slot& slot : grid.slots) {
    if (slot.obstacle) continue;
    for (const std::size_t column : {slot.builder.value_or(slot.column), slot.column}) {
      attempt(grid.columns[column], [&] { return supplies.column(column).made_now ? "installed" : "found"; });
    }
    attempt(grid.rows[slot.row], [&] {
      const Artifact& artifact = supplies.artifact(slot, cores);
      if (artifact.build && artifact.build->failed) return "build-failed";
      if (!artifact.made_now) return "found";
      return artifact.build ? "built" : "downloaded";
    });
  }
}

}  // namespace matrix
