#include "services/build/builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "fixes/torch_needs.hpp"
#include "packages/requirement.hpp"
#include "packages/version.hpp"
#include "services/build/architectures.hpp"
#include "services/build/build_steps.hpp"
#include "services/build/compile_step.hpp"
#include "services/build/fixed_paths.hpp"
#include "services/build/product.hpp"
#include "services/build/pure_wheel.hpp"
#include "services/build/variants.hpp"
#include "services/build/without_cuda.hpp"
#include "system/binary/archive.hpp"
#include "system/binary/archive_edit.hpp"

namespace matrix {
namespace {

/// The files beside a build's output that say what the build read, and which run made it.
constexpr const char* inputs_file = "inputs";
constexpr const char* run_file = "run";

/// Thrown to stop the cache from storing a failed build.
struct BuildFailed : std::exception {
  explicit BuildFailed(BuildEvidence evidence) : evidence(std::move(evidence)) {}
  BuildEvidence evidence;
};

Strings build_requirements(const Build& build, const std::string& torch_version) {
  Strings requirements = build.requirements;
  if (requirements.empty() && build.kind == BuildKind::wheel) requirements = {"setuptools", "wheel"};
  std::erase_if(requirements, [](const std::string& one) { return required_name(one) == "torch"; });
  return with_limits(std::move(requirements), needs_of_torch(torch_version).to_build);
}

/// Makes the clone's `python` another interpreter of the same version, which may exist only in a container.
void replace_interpreter(const Clone& clone, const fs::path& python) {
  fs::remove(clone.python());
  fs::create_symlink(python, clone.python());
  write_file(clone.prefix() / "pyvenv.cfg",
             fmt::format("home = {}\ninclude-system-site-packages = false\n", python.parent_path().string()));
}

/// The key of the folder in which a build runs. It is the same on every machine, and for every commit.
Key build_folder_key(const PinnedBuild& build, const ReadyColumn& ready) {
  return Key("notes", 1)
      .add("workplace of",
           Strings{build.row.recipe->package, ready.base.name, build.compiler.toolchain.name});
}

/// The key of the note that tells a build's newest output from its earlier ones. Other runs may be using
/// those, so they stay until they are pruned.
Key generation_note(const Key& build) { return Key("builds", 1).add("generation of", build); }

/// The keys under which a pure wheel may serve this build: one for all Pythons, then one for this Python.
std::vector<Key> pure_keys(const PinnedBuild& build) {
  if (!build.pure_key) return {};
  return {*build.pure_key, Key(*build.pure_key).add("Python", build.python)};
}

/// Adds to a pure wheel's key the releases of the packages that the build names, wherever they come from.
void add_build_tools(Key& key, const Strings& requirements, const Packages& added, const ReadyColumn& ready) {
  for (const std::string& requirement : requirements) {
    const Package* tool = find_package(added, required_name(requirement));
    if (tool == nullptr) tool = find_package(ready.packages, required_name(requirement));
    key.add("build requirements", tool == nullptr ? ready.base.key.hash()
                                                  : join({tool->url.file(), tool->sha256, tool->stamp}, " "));
  }
}

BuildEvidence evidence_before_build(const PinnedBuild& build, const ReadyColumn& ready) {
  return {.compiler = build.compiler.version,
          .torch = ready.torch.version,
          .cuda = ready.torch.cuda,
          .nvcc = build.compiler.nvcc_version};
}

std::string build_name(const PinnedBuild& build) { return build.row.name + "/" + build.row.builder_python(); }

StringMap build_values(const Column& column, const ReadyColumn& ready) {
  StringMap values = placeholders(column.variant, column.python, ready.torch.cuda);
  const Strings numbers = split(ready.python.version, '.');
  values["torch"] = public_version(ready.torch.version);
  values["cp"] = "cp" + numbers.at(0) + numbers.at(1);
  return values;
}

StringMap build_variables(const Row& row, const Build& build, const ReadyColumn& ready,
                          const StringMap& values) {
  const StringMap env = overlaid(overlaid(ready.env, row.recipe->env), build.env);
  return expand(overlaid(overlaid(env, row.toolchain.env), row.settings.env), values);
}

void require_nvcc(const Build& build, const Compiler& compiler) {
  if (!build.device_code.empty() && !compiler.no_nvcc.empty())
    throw InfrastructureError(State::unavailable, compiler.no_nvcc);
}

/// The version of a torch that is not installed yet, and its CUDA as far as its variant or its wheels tell.
TorchFacts expected_torch(const PinnedColumn& pinned) {
  const Package* torch = find_package(pinned.packages, "torch");
  TorchFacts facts{.version = torch == nullptr ? "" : torch->version,
                   .cuda = placeholders(pinned.column.variant, "").at("cuda")};
  for (const Package& package : pinned.packages) {
    if (pinned.column.variant.empty() && matches("nvidia-cuda-runtime*", normal_name(package.name)))
      facts.cuda = minor_version(package.version);
  }
  return facts;
}

}  // namespace

Builder::Builder(const Toolbox& tools, Resolver& resolver, Wheels& wheels, SourceTrees& sources,
                 Sandboxes& sandboxes, int job_slots)
    : tools_(tools),
      resolver_(resolver),
      wheels_(wheels),
      sources_(sources),
      sandboxes_(sandboxes),
      compilers_(tools, resolver),
      job_slot_count_(job_slots) {}

Packages Builder::missing_packages(const Toolchain& toolchain, const Column& column,
                                   const ReadyColumn& ready) {
  return compilers_.missing_packages(expand(toolchain, build_values(column, ready)));
}

void Builder::check_toolchain(const Row& row, const PinnedColumn& pinned, const fs::path& log) {
  // These would have to be installed, or be shown the column's files.
  if (!row.toolchain.conda.empty() || !row.toolchain.wrapper.empty() || !is_made_of_wheels(pinned.column))
    return;
  const Column& column = pinned.column;
  const ReadyColumn expected{.base = {.key = Key("notes", 1)},
                             .python = pinned.python.facts,
                             .torch = expected_torch(pinned),
                             .env = column.settings.env,
                             .key = Key("notes", 1)};
  const Build build =
      for_variant(row.recipe->build, variant_names(column.variant, expected.torch, row.toolchain.cuda));
  const StringMap values = build_values(column, expected);
  const Compiler compiler = compilers_.find(expand(row.toolchain, values),
                                            build_variables(row, build, expected, values), expected, log);
  require_nvcc(build, compiler);
}

PinnedBuild Builder::pin(const Row& row, const Column& column, const ReadyColumn& ready,
                         const std::vector<const Artifact*>& dependencies, const fs::path& log) {
  const Toolchain& toolchain = row.toolchain;
  if (!ready.torch.failure.empty()) {
    throw InfrastructureError(State::unavailable,
                              fmt::format("nothing can be built against {}, since import torch fails: {}",
                                          column.name, last_lines(trim(ready.torch.failure), 1)));
  }
  const Build build =
      for_variant(row.recipe->build, variant_names(column.variant, ready.torch, toolchain.cuda));
  const StringMap values = build_values(column, ready);
  const Settings settings = expand(row.settings, values);
  StringMap env = build_variables(row, build, ready, values);
  if (ready.needs_execstack) env["GLIBC_TUNABLES"] = ready.with_runtime(env).at("GLIBC_TUNABLES");
  const Compiler compiler = compilers_.find(expand(toolchain, values), env, ready, log);
  require_nvcc(build, compiler);
  // A setup.py may build its kernels only where torch sees a GPU.
  if (compiler.shell.wrapper.empty()) env = ready.with_driver(env);
  const bool picks_gpus = !compiler.nvcc.empty() && !env.contains("TORCH_CUDA_ARCH_LIST");
  const Strings gpus = picks_gpus ? gpus_.get(0, [&] { return present_architectures(tools_); }) : Strings();
  // Left to itself, torch asks the GPU what to build for, and fails without one.
  if (picks_gpus)
    env["TORCH_CUDA_ARCH_LIST"] = default_architectures(build, gpus, compiler.nvcc_version, ready.torch.cuda);

  PinnedBuild pinned{row, build, compiler, env, values, {}, {}, Key("builds", 4)};
  pinned.indexes = ready.indexes.after(settings.sources);
  pinned.dependencies = dependencies;
  pinned.without_cuda = (!ready.torch.cuda.empty() || !toolchain.cuda) && compiler.nvcc.empty();
  pinned.compiler.shell.hides_cuda_home = pinned.without_cuda;
  const Strings requirements = with_dependency_requirements(
      dependencies, expand(build_requirements(build, ready.torch.version), values),
      resolver_.machine().with_python(ready.python.version));
  pinned.requirements = resolver_.additions(requirements, pinned.indexes, ready.base).packages;
  for (const Artifact* other : dependencies) pinned.key.add("depends on", other->sha256);

  const Toolchain& tools = compiler.toolchain;
  pinned.key.add("compiler", compiler.identity)
      .add("nvcc", compiler.nvcc_version)
      .add("GPUs", gpus)
      .add("flags",
           Strings{shell_command(tools.cflags), shell_command(tools.cxxflags), shell_command(tools.ldflags)})
      .add("env", env)
      .add("recipe", fmt::format("{} {} {} {}", static_cast<int>(build.kind), build.submodules,
                                 row.recipe->package, build.folder))
      .add("recipe", Strings{shell_command(expand(build.args, values)),
                             shell_command(expand(build.command, values)), expand(build.script, values),
                             shell_command(build.produces), shell_command(build.device_code)})
      .add("repair",
           Strings{shell_command(expand(build.repair_command, values)), expand(build.repair_script, values)});
  pinned.key.add("source", sources_.pin(row).identity);
  if (build.stamp) pinned.key.add("stamp", ready.torch.version);
  pinned.python = ready.base.facts.executable + " " + ready.python.version;
  if (build.kind == BuildKind::wheel && compiler.shell.wrapper.empty())
    add_build_tools(pinned.pure_key.emplace(pinned.key), requirements, pinned.requirements, ready);
  pinned.key.add("torch environment", ready.base.key).add("nvcc", pinned.without_cuda ? "hidden" : "seen");
  wheels_.add_to_key(pinned.key, "build requirements", pinned.requirements, pinned.indexes);
  return pinned;
}

Key Builder::current_key(const Key& build) const {
  const auto generation = tools_.cache.read_note(generation_note(build));
  return generation ? Key(build).add("generation", *generation) : build;
}

Entry Builder::obtain_current(const Key& build, const std::function<void(const fs::path&)>& fill) const {
  for (Key key = current_key(build);;) {
    Entry output = tools_.cache.obtain(key, fill);
    if (why_stale(output).empty()) return output;
    // Runs that find the same output stale agree on the next key, so only one of them builds.
    const std::string generation = key.hash();
    tools_.cache.write_note(generation_note(build), generation);
    key = Key(build).add("generation", generation);
  }
}

std::optional<Entry> Builder::find_pure_wheel(const PinnedBuild& build) const {
  for (const Key& key : pure_keys(build)) {
    std::optional<Entry> output = tools_.cache.find(current_key(key));
    if (output && why_stale(*output).empty()) return output;
  }
  return std::nullopt;
}

std::string Builder::why_stale(const Entry& output) const {
  // All cells of one run test the same bytes.
  if (read_file(output.path / run_file) == run_id(tools_)) return {};
  return Inputs(read_file(output.path / inputs_file)).why_stale(tools_);
}

std::string Builder::why_missing(const PinnedBuild& build) const {
  if (find_pure_wheel(build)) return {};
  const std::optional<Entry> output = tools_.cache.find(current_key(build.key));
  return output ? why_stale(*output) : tools_.cache.why_missing(build_name(build), build.key);
}

void Builder::discard(const PinnedBuild& build) const {
  tools_.cache.write_note(generation_note(build.key), run_id(tools_));
  for (const Key& key : pure_keys(build)) tools_.cache.write_note(generation_note(key), run_id(tools_));
}

void Builder::add_compilers(const PinnedBuild& build, const Compiler& compiler, const BuildOptions& options,
                            BuildSite& site) {
  const fs::path scratch = site.source.parent_path();
  Strings launcher;
  int jobs = options.cores;
  // Inside a wrapper, this program need not run.
  if (compiler.shell.wrapper.empty()) {
    const Entry& job_slots = job_slots_.get(0, [&] {
      Entry folder = tools_.cache.scratch();
      make_job_slots(folder.path, job_slot_count_);
      return folder;
    });
    launcher = {own_program(), compile_command, job_slots.path, scratch};
    // A command of the user's may call its compiler by name, and so take no job slot.
    if (build.recipe.kind != BuildKind::command) jobs = job_slot_count_;
  }
  if (ccache_.serves(compiler)) {
    launcher.push_back(ccache_.program());
    FixedPaths::prepare(scratch, site.environment.set().python.site_packages);
    site.env = overlaid(site.env, ccache_.variables(compiler, scratch, site.environment.prefix() / "bin"));
    if (options.recache) site.env["CCACHE_RECACHE"] = "1";
  }
  for (const char* name : {"MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL"}) site.env[name] = std::to_string(jobs);
  if (build.without_cuda && compiler.shell.wrapper.empty()) {
    site.env["PATH"] = path_without_nvcc(tools_.scrubbed.at("PATH"), scratch);
    site.env["CUDA_VISIBLE_DEVICES"] = "";
  }
  if (site.trace != nullptr) {
    if (!ccache_.program().empty()) site.trace->cache_client = fs::canonical(ccache_.program());
    // CMake sets up io_uring where it can, and does without where it cannot.
    site.trace->hides_io_uring = true;
  }
  site.env =
      overlaid(overlaid(site.env, expand(build.env, site.values)), compiler.variables(scratch, launcher));
}

std::string Builder::advice(const Artifact& made) const {
  if (const std::string reason = Inputs(read_file(made.hold.path / inputs_file)).why_unknown();
      !reason.empty())
    return "the next run builds this again, since " + reason;
  const Key said = Key("notes", 1).add("said", "ccache");
  if (!ccache_.program().empty() || tools_.cache.read_note(said)) return {};
  tools_.cache.write_note(said, "yes");
  return "ccache is not installed. With it, the next build of a project compiles only the files that "
         "changed.";
}

BuildEvidence Builder::run(const PinnedBuild& build, const ReadyColumn& ready, BuildSite site,
                           const BuildOptions& options, const fs::path& log) {
  const Clone& clone = site.environment;
  const fs::path scratch = site.source.parent_path();
  fs::create_directory(site.out);

  site.values = overlaid(build.values, {{"source", site.source}, {"out", site.out}});
  Compiler compiler = build.compiler;
  compiler.toolchain = expand(compiler.toolchain, site.values);
  if (!compiler.toolchain.python.empty()) replace_interpreter(clone, compiler.toolchain.python);
  site.env = clone.activated({});
  site.env.erase("PATH");
  if (!compiler.shell.wrapper.empty()) site.env["UV_CACHE_DIR"] = scratch / "uv";
  // Compressing a wheel takes seconds, and a wheel of uncommitted edits is only tested, not shipped.
  if (sources_.pin(build.row).uncommitted)
    write_file(site.env["DIST_EXTRA_CONFIG"] = scratch / "setup.cfg",
               "[bdist_wheel]\ncompression = stored\n");
  add_compilers(build, compiler, options, site);
  const CompileCounter counter(tools_.cache, build_folder_key(build, ready), scratch / compile_count_file,
                               site.source, !compiler.nvcc.empty(), options.on_progress);

  BuildEvidence evidence = evidence_before_build(build, ready);
  run_build_steps(tools_, build, ready, site, log, evidence);
  if (evidence.failed) return evidence;
  counter.finish();
  // A wheel builder dates each file by the clock, unless it is given a date.
  const fs::path wheel = wheel_in(site.out);
  if (!wheel.empty() && build.recipe.kind == BuildKind::wheel && !build.env.contains("SOURCE_DATE_EPOCH"))
    edit_archive(wheel, {.fixes_dates = true});
  return evidence;
}

std::optional<Key> Builder::build_into(const fs::path& folder, const PinnedBuild& build,
                                       const ReadyColumn& ready, const BuildOptions& options,
                                       const fs::path& log, Entry& turn) {
  const Entry build_folder = tools_.cache.scratch(build_folder_key(build, ready));
  const fs::path scratch = build_folder.path / "build";
  const auto create = [&](const Clone& clone) {
    clone.create(tools_, wheels_, build.requirements, build.indexes, build.dependencies, log);
    if (build.without_cuda) hide_cuda_from_python(clone.locate(ready.python.site_packages));
    if (build.without_cuda && !ready.torch.cuda.empty() &&
        is_inside(ready.torch.folder, ready.python.site_packages))
      confine_cmake_to_cpu(clone.locate(ready.torch.folder));
  };
  SandboxRequest request{.column = ready,
                         .create = create,
                         .may_mount = build.compiler.shell.wrapper.empty(),
                         .home = build_folder.path / "home",
                         .no_inputs = ccache_.storage(build.env)};
  request.no_inputs.push_back(uv_command(tools_, {}).env.at("UV_CACHE_DIR"));
  BuildEvidence evidence;
  bool serves_any_torch = false;
  bool serves_any_python = false;
  const Inputs inputs =
      sandboxes_.use(request, [&](const Clone& clone, const Overlay& overlay, FileTrace* trace) {
        fs::remove_all(scratch);
        fs::create_directory(scratch);
        const BuildSite site{.environment = clone,
                             .overlay = overlay,
                             .torch_folder = clone.locate(ready.torch.folder),
                             .source = scratch / "source",
                             .work = scratch / "work",
                             .out = scratch / "out",
                             .trace = trace};
        sources_.copy_out(build.row, site.source);
        serves_any_torch = build.pure_key && trace != nullptr && !has_compiled_sources(site.source);
        serves_any_python = serves_any_torch && !asks_for_python_version(site.source / build.recipe.folder);
        if (serves_any_torch) {
          trace->ignores = [&, ignores = trace->ignores, torch = site.torch_folder, source = site.source,
                            packages = clone.locate(ready.python.site_packages)](const std::string& path) {
            serves_any_torch = serves_any_torch && !tells_of_torch(path, packages, torch);
            serves_any_python = serves_any_python && !is_import_that_asks_for_python(path, source);
            return ignores(path);
          };
        } else {
          turn = {};
        }
        evidence = run(build, ready, site, options, log);
        serves_any_torch = serves_any_torch && trace->incomplete.empty();
      });
  if (evidence.failed) throw BuildFailed(evidence);
  keep_product(scratch / "out", folder, evidence);
  fs::copy_file(log, folder / "build.log");
  write_file(folder / inputs_file, inputs.text());
  write_file(folder / run_file, run_id(tools_));
  tools_.cache.remember(build_name(build), build.key);
  if (!serves_any_torch || fs::exists(scratch / compile_count_file) ||
      !is_pure_wheel(wheel_in(folder / "wheel")))
    return std::nullopt;
  return pure_keys(build).at(serves_any_python ? 0 : 1);
}

Artifact Builder::build(const PinnedBuild& build, const ReadyColumn& ready, const BuildOptions& options,
                        const fs::path& log) {
  const std::string& package = build.row.recipe->package;
  // Builds that may give the same pure wheel take turns, so that the later ones find it.
  Entry turn =
      build.pure_key && !why_missing(build).empty() ? tools_.cache.scratch(*build.pure_key) : Entry();
  if (const std::optional<Entry> pure = find_pure_wheel(build)) {
    Artifact artifact = read_product(*pure, package);
    artifact.build = evidence_before_build(build, ready);
    return artifact;
  }
  try {
    std::optional<Key> pure_key;
    const Entry output = obtain_current(build.key, [&](const fs::path& folder) {
      pure_key = build_into(folder, build, ready, options, log, turn);
    });
    if (pure_key) {
      Strings files = list_files(output.path);
      // The cache's own marks are hidden files.
      std::erase_if(files, [](const std::string& name) { return name.starts_with('.'); });
      obtain_current(*pure_key, [&](const fs::path& folder) { copy_files(output.path, files, folder); });
    }
    return read_product(output, package);
  } catch (const BuildFailed& failure) {
    return {.metadata = {package}, .build = failure.evidence};
  }
}

}  // namespace matrix
