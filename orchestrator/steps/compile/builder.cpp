#include "steps/compile/builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <csignal>

#include "model/json.hpp"
#include "model/version.hpp"
#include "steps/compile/commands.hpp"
#include "steps/compile/first_error.hpp"
#include "steps/install/link_tree.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

/// How much of a failed command's output is searched for its first error, besides its end.
constexpr std::size_t searched_output = 8'000'000;

/// Leaves the cache's entry unmade.
struct BuildFailed : std::exception {};

Strings build_requirements(const Build& build, const std::string& torch_version) {
  Strings requirements = build.requirements;
  if (requirements.empty() && build.kind == BuildKind::wheel) requirements = {"setuptools", "wheel"};
  std::erase_if(requirements, [](const std::string& one) { return required_name(one) == "torch"; });
  // Until torch 2.2, cpp_extension imports what setuptools 70 removed.
  if (version_less(torch_version, "2.2.0.dev0"))
    std::ranges::replace(requirements, "setuptools", "setuptools<70");
  return requirements;
}

Strings with_suffix(const fs::path& folder, const Strings& patterns) {
  Strings names = fs::exists(folder) ? list_files(folder) : Strings();
  std::erase_if(names, [&](const std::string& name) {
    return !matches_any(patterns, name) || contains(name, "CMakeFiles/");
  });
  return names;
}

/// Moves what the build made to `result`. Gives the reason if there is nothing to take.
std::string collect(const Build& build, const BuildSite& site, const fs::path& result) {
  const Strings libraries{"*.so", "*.so.*"};
  if (build.kind == BuildKind::cmake && with_suffix(site.out, libraries).empty()) {
    copy_files(site.work, with_suffix(site.work, libraries), site.out);
  }
  const Strings wheels = with_suffix(site.out, {"*.whl"});
  if (wheels.size() > 1) return "the build left more than one wheel: " + join(wheels, ", ");
  if (list_files(site.out).empty()) return "the build left nothing in {out}";
  if (wheels.empty()) {
    fs::rename(site.out, result / "files");
    write_file(result / "sha256", sha256_of_files(result / "files", list_files(result / "files")));
  } else {
    fs::create_directory(result / "wheel");
    fs::rename(site.out / wheels[0], result / "wheel" / file_name(wheels[0]));
    write_file(result / "sha256", sha256_of_file(result / "wheel" / file_name(wheels[0])));
  }
  return {};
}

Artifact read_artifact(const Entry& entry, const Recipe& recipe) {
  const std::string hash = read_file(entry.path / "sha256");
  const fs::path wheels = entry.path / "wheel";
  Artifact artifact = fs::exists(wheels) ? wheel_artifact(wheels / list_files(wheels).at(0), hash)
                                         : folder_artifact(entry.path / "files", recipe.package, hash);
  artifact.build = from_json_text<BuildEvidence>(read_file(entry.path / "build.json"));
  artifact.made_now = entry.made_now;
  artifact.hold = entry;
  return artifact;
}

}  // namespace

Builder::Builder(const Toolbox& tools, Resolver& resolver, Wheels& wheels, SourceTrees& sources)
    : tools_(tools), resolver_(resolver), wheels_(wheels), sources_(sources), compilers_(tools) {}

PinnedBuild Builder::pin(const Row& row, const Toolchain& toolchain, const Column& column,
                         const ReadyColumn& ready) {
  if (!ready.torch.failure.empty()) {
    throw Trouble(State::unavailable,
                  fmt::format("nothing can be built against {}, since import torch fails: {}", column.name,
                              last_lines(trim(ready.torch.failure), 1)));
  }
  const Build& build = row.recipe->build;
  const Environment values = placeholders(column.variant, column.python, ready.torch.cuda);
  const Settings settings = expand(row.settings, values);
  Environment env = overlaid(overlaid(ready.env, row.recipe->env), build.env);
  env = expand(overlaid(overlaid(env, toolchain.env), settings.env), values);
  PinnedBuild pinned{row,
                     compilers_.find(expand(toolchain, values), overlaid(tools_.scrubbed, env)),
                     env,
                     values,
                     {},
                     {},
                     Key("builds", 1)};
  pinned.indexes = ready.indexes.after(settings.sources);
  const Strings requirements = expand(build_requirements(build, ready.torch.version), values);
  pinned.requirements = resolver_.additions(requirements, pinned.indexes, ready.foundation).packages;

  const Toolchain& tools = pinned.compiler.toolchain;
  pinned.key.add("source", sources_.pin(row).identity)
      .add("torch environment", ready.foundation.key)
      .add("compiler", pinned.compiler.identity)
      .add("flags",
           Strings{shell_command(tools.cflags), shell_command(tools.cxxflags), shell_command(tools.ldflags)})
      .add("env", env)
      .add("env", lookup(tools_.scrubbed, "CUDA_HOME"))
      .add("recipe", fmt::format("{} {} {} {}", static_cast<int>(build.kind), build.submodules,
                                 row.recipe->package, build.folder))
      .add("recipe", Strings{shell_command(expand(build.args, values)),
                             shell_command(expand(build.command, values)), expand(build.script, values)});
  wheels_.add_to_key(pinned.key, "build requirements", pinned.requirements, pinned.indexes);
  return pinned;
}

BuildEvidence Builder::run(const PinnedBuild& build, const ReadyColumn& ready, int cores, const fs::path& log,
                           const fs::path& result) {
  const Build& recipe = build.row.recipe->build;
  const Entry scratch = tools_.cache.scratch();
  const Clone clone(ready, scratch.path / "env");
  BuildSite site{clone, clone.locate(ready.torch.folder), scratch.path / "source", scratch.path / "work",
                 scratch.path / "out"};
  sources_.copy_out(build.row, site.source);
  clone.create(tools_, wheels_, build.requirements, build.indexes, log);
  fs::create_directory(site.out);

  site.values = overlaid(build.values, {{"source", site.source}, {"out", site.out}});
  Compiler compiler = build.compiler;
  compiler.toolchain = expand(compiler.toolchain, site.values);
  const std::string jobs = std::to_string(cores);
  site.env = overlaid(tools_.installer, {{"MAX_JOBS", jobs}, {"CMAKE_BUILD_PARALLEL_LEVEL", jobs}});
  site.env = clone.activated(
      overlaid(overlaid(site.env, expand(build.env, site.values)), compiler.variables(scratch.path)));

  BuildEvidence evidence{
      .failed = true, .compiler = compiler.version, .torch = ready.torch.version, .cuda = ready.torch.cuda};
  if (!fs::is_directory(site.source / recipe.folder)) {
    evidence.first_error = "the source has no folder " + recipe.folder;
    return evidence;
  }
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(recipe.timeout);
  for (Command& command : build_commands(tools_, recipe, site)) {
    command.log = log;
    command.timeout = std::chrono::duration<double>(deadline - std::chrono::steady_clock::now()).count();
    const std::uintmax_t log_start = fs::exists(log) ? fs::file_size(log) : 0;
    const Outcome outcome = tools_.runner.run(command);
    if (outcome.ok()) continue;
    if (!fs::exists(ready.foundation.python) || !fs::exists(site.out)) {
      throw Trouble(State::error, "the cache was deleted during the run");
    }
    if (!outcome.timed_out && (outcome.signal == SIGKILL || outcome.status == 128 + SIGKILL)) {
      throw Trouble(State::error, "the build was killed by SIGKILL, as when memory runs out");
    }
    std::string output = read_file(log, log_start + searched_output).substr(log_start);
    if (output.size() == searched_output) output += outcome.tail;
    if (const auto obstacle = build_obstacle(output)) throw Trouble(obstacle->state, obstacle->reason);
    output = replace_all(replace_all(output, site.source.string() + "/", ""),
                         clone.locate(ready.python.site_packages) + "/", "");
    evidence.timed_out = outcome.timed_out;
    evidence.first_error = outcome.timed_out ? "the build did not end within " + duration_text(recipe.timeout)
                                             : first_error(output);
    if (evidence.first_error.empty()) evidence.first_error = "the build ended with " + outcome.describe();
    return evidence;
  }
  evidence.first_error = collect(recipe, site, result);
  evidence.failed = !evidence.first_error.empty();
  return evidence;
}

Artifact Builder::build(const PinnedBuild& build, const ReadyColumn& ready, int cores, const fs::path& log) {
  BuildEvidence evidence;
  const auto fill = [&](const fs::path& folder) {
    evidence = run(build, ready, cores, log, folder);
    if (evidence.failed) throw BuildFailed();
    write_file(folder / "build.json", to_json_text(evidence));
    fs::copy_file(log, folder / "build.log");
    tools_.cache.remember(build.row.name + "/" + build.row.python, build.key);
  };
  try {
    return read_artifact(tools_.cache.obtain(build.key, fill), *build.row.recipe);
  } catch (const BuildFailed&) {
    return {.package = build.row.recipe->package, .build = evidence};
  }
}

}  // namespace matrix
