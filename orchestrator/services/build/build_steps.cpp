#include "services/build/build_steps.hpp"

#include <fmt/format.h>

#include <chrono>
#include <fstream>

#include "services/build/first_error.hpp"
#include "services/build/product.hpp"
#include "services/build/stamp.hpp"
#include "services/tools/shortage.hpp"
#include "system/binary/archive.hpp"

namespace matrix {
namespace {

using Clock = std::chrono::steady_clock;

/// How much of a failed command's output is searched for its first error, besides its end.
constexpr std::size_t searched_output = 8'000'000;
constexpr std::size_t searched_lines = 100'000;

std::string searched_part(const fs::path& log, std::uintmax_t start, const std::string& tail) {
  std::string text(searched_output, '\0');
  std::ifstream file(log);
  file.seekg(static_cast<std::streamoff>(start)).read(text.data(), std::ssize(text));
  const auto size = static_cast<std::size_t>(file.gcount());
  std::size_t end = 0;
  for (std::size_t count = 0; end < size && count < searched_lines; ++end) count += text[end] == '\n' ? 1 : 0;
  text.resize(end);
  return end < size || size == searched_output ? text + last_lines(tail, searched_lines / 10) : text;
}

/// One build in a scratch folder. Each step gives false, with the reason in `evidence`, if it fails.
struct Attempt {
  const Toolbox& tools;
  const PinnedBuild& build;
  const ReadyColumn& column;
  BuildSite site;
  fs::path scratch;
  fs::path log;
  BuildEvidence& evidence;
  Clock::time_point start = Clock::now();

  bool compile() {
    if (!fs::is_directory(site.source / build.recipe.folder)) {
      evidence.first_error = "the source has no folder " + build.recipe.folder;
      return false;
    }
    for (const Command& command : build_commands(tools, build.recipe, site)) {
      if (!run(command)) return false;
    }
    if (build.recipe.kind == BuildKind::cmake) copy_uninstalled_libraries(site.work, site.out);
    return check_product(build.recipe, site.out, "the build", scratch, evidence);
  }

  /// A wheel is taken out of {out}, so that what lies there afterwards can only be the repaired one.
  bool repair() {
    if (!repair_command(build.recipe, site)) return true;
    const fs::path wheel = wheel_in(site.out);
    if (!wheel.empty()) {
      site.values["wheel"] = scratch / "built" / wheel.lexically_relative(site.out);
      fs::rename(site.out, scratch / "built");
      fs::create_directory(site.out);
    }
    const std::optional<Command> command = repair_command(build.recipe, site);
    if (command && !run(*command)) {
      evidence.first_error.insert(0, "the repair failed: ");
      return false;
    }
    if (!wheel.empty() && wheel_in(site.out).empty()) {
      evidence.first_error = "the repair left no wheel in {out}";
      return false;
    }
    return check_product(build.recipe, site.out, "the repair", scratch, evidence);
  }

  bool stamp() {
    if (!build.recipe.stamp) return true;
    try {
      const fs::path wheel = wheel_in(site.out);
      if (wheel.empty()) throw BadBinary("the build left no wheel");
      stamp_wheel(wheel, column.torch.version);
      return true;
    } catch (const BadBinary& fault) {
      evidence.first_error = fmt::format("nothing could be stamped: {}", fault.what());
      return false;
    }
  }

  bool run(Command command) {
    command.log = log;
    command.overlay = site.overlay;
    command.trace = site.trace;
    command.timeout = build.recipe.timeout - std::chrono::duration<double>(Clock::now() - start).count();
    const Outcome outcome =
        build.compiler.shell.run(tools, std::move(command), site.environment.prefix() / "bin", site.values);
    if (outcome.ok()) return true;
    if (!fs::exists(column.base.python) || !fs::exists(site.out)) {
      throw InfrastructureError(State::error, "the cache was deleted during the run");
    }
    rule_out_shortage(tools, outcome);
    std::string output = searched_part(log, outcome.log_start, outcome.tail);
    if (const auto obstacle = build_obstacle(output))
      throw InfrastructureError(obstacle->state, obstacle->reason);
    if (const std::string lacking = lacking_for_torch(output); !lacking.empty()) {
      throw InfrastructureError(
          State::unavailable,
          fmt::format(
              "with torch {}, CMake's find_package(Torch) needs {} for CUDA {}, even for a build without "
              "kernels; build against a CPU torch (`variants: [cpu]`), or give it a toolchain that has it",
              column.torch.version, lacking, column.torch.cuda));
    }
    if (!build.compiler.no_nvcc.empty() && asks_for_nvcc(output))
      throw InfrastructureError(State::unavailable, build.compiler.no_nvcc);
    output = replace_all(replace_all(output, site.source.string() + "/", ""),
                         site.environment.locate(column.python.site_packages) + "/", "");
    evidence.timed_out = outcome.timed_out;
    evidence.first_error = outcome.timed_out
                               ? "the build did not end within " + duration_text(build.recipe.timeout)
                               : first_error(output);
    if (evidence.first_error.empty()) evidence.first_error = "the build ended with " + outcome.describe();
    return false;
  }
};

}  // namespace

void run_build_steps(const Toolbox& tools, const PinnedBuild& build, const ReadyColumn& column,
                     const BuildSite& site, const fs::path& log, BuildEvidence& evidence) {
  Attempt attempt{tools, build, column, site, site.source.parent_path(), log, evidence};
  evidence.failed = !attempt.compile() || !attempt.repair() || !attempt.stamp();
}

}  // namespace matrix
